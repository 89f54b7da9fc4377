import { expect, test } from "vitest";
import { REGRESSIONS } from "./regressions.ts";
import { describeFailure, EXERCISES, withSimulation } from "./runner.mjs";

const search = (order: object) => withSimulation([], (run) => run({ seed: 1, ...order }));

test("a fixed set of histories exercises everything and breaks no promise", async () => {
  const { failure, counts } = await search({ histories: 300 });
  expect(failure && describeFailure(failure)).toBeUndefined();
  expect(EXERCISES.filter((name) => !counts[name])).toEqual([]);
});

test.each(Object.entries(REGRESSIONS))("%s", async (_, history) => {
  const { failure, played } = await search({ histories: 0, examples: [history] });
  expect(failure && describeFailure(failure)).toBeUndefined();
  expect(played).toBe(1);
});
