import { beforeAll, expect, test } from "vitest";
import { CARELESS_PLAN, MUTANTS } from "./mutants.ts";
import { describeFailure, withSimulation } from "./runner.mjs";

let results = [];
beforeAll(async () => {
  const written = MUTANTS.flatMap(({ name, history, alongWith = [] }) => [
    { history, mutants: alongWith },
    { history, mutants: [name, ...alongWith] },
  ]);
  results = await withSimulation([...MUTANTS, CARELESS_PLAN], (play) => play(written));
}, 120_000);

test.each(MUTANTS)("without $name, a promise breaks", (mutant) => {
  const [intact, mutated] = results.slice(2 * MUTANTS.indexOf(mutant));
  const [promise, how] = mutant.breaks;
  expect(intact.broken, describeFailure(intact)).toEqual([]);
  expect(mutated.broken, describeFailure(mutated)).toContainEqual({
    promise,
    how: expect.stringMatching(how),
  });
});

test("a patch that no longer applies is an error", async () => {
  const patch = { name: "gone", file: "src/gate/gate.ts", from: "no such text", to: "" };
  await expect(withSimulation([patch], () => undefined)).rejects.toThrow("no longer has");
});
