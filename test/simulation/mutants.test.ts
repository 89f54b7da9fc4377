import { expect, test } from "vitest";
import { describeFailure, withSimulation } from "./runner.mjs";
import { historyOf } from "./written-history.ts";

const service = "web";
const sicken = (how: string): [object, number] => [{ do: "sicken", service, how }, 3000];
const watch = (luck = {}, waitMs = 20_000): [object, number] => [{ do: "watch", ...luck }, waitMs];

// Random histories catch each of these too, within some thousands. The written ones keep the test quick.
const MUTANTS = [
  {
    without: "the budget check",
    patch: {
      file: "src/incident/budget.ts",
      from: "return hostBudgetRefusal(service, policy, state, nowMs) ?? own;",
      to: "return undefined;",
    },
    promise: 1,
    how: /over the budget/,
    history: historyOf({ perHour: 1 }, sicken("curable"), watch(), sicken("curable"), watch()),
  },
  {
    without: "the claim",
    patch: {
      file: "src/gate/gate.ts",
      from: "this.setting.claims.take(state, { service, containers });",
      to: ";",
    },
    promise: 1,
    how: /without the only claim/,
    history: historyOf({}, sicken("incurable"), watch({}, 4), watch()),
  },
  {
    without: "the fresh look",
    patch: { file: "src/gate/gate.ts", from: " ?? (await this.freshLook(action, request))", to: "" },
    promise: 1,
    how: /no fresh look/,
    history: historyOf({}, sicken("curable"), watch({}, 1300), [{ do: "stop", service }, 3000]),
  },
  {
    without: "the journal of a swap",
    patch: { file: "src/gate/swap.ts", from: "releaseStore.saveSwap(swap);", to: ";" },
    promise: 8,
    how: /stand-in|restart policy|left it down/,
    history: historyOf({ restart: "always" }, sicken("incurable"), watch({ dies: { write: 4, calls: 0 } })),
  },
  {
    without: "the journal of a restart",
    patch: {
      file: "src/incident/journal.ts",
      from: "unfinished: { action: name,",
      to: "unused: { action: name,",
    },
    promise: 8,
    how: /left it down/,
    history: historyOf({}, sicken("curable"), watch({ dies: { write: 1, calls: 0 } })),
  },
];

test.each(MUTANTS)("without $without, promise $promise breaks", async ({ patch, promise, how, history }) => {
  const order = { seed: 1, histories: 0, examples: [history] };
  const intact = await withSimulation([], (search) => search(order));
  expect(intact.failure && describeFailure(intact.failure)).toBeUndefined();
  const { failure } = await withSimulation([patch], (search) => search(order));
  expect(failure?.broken).toContainEqual({ promise, how: expect.stringMatching(how) });
});

test("a patch that no longer applies is an error", async () => {
  const patch = { file: "src/gate/gate.ts", from: "no such text", to: "" };
  await expect(withSimulation([patch], () => undefined)).rejects.toThrow("no longer has");
});
