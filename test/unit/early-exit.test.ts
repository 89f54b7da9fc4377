import { expect, test } from "vitest";
import { examineYoung } from "../../src/reconcile/early-exit.ts";
import { containerOf, NOW, snapshotOf } from "../support/facts.ts";

const young = containerOf({ startedAtMs: NOW - 100 });
const crashed = { ...young, status: "restarting", restartCount: 1 };

test.each([
  ["begins again when a young container exits", young, "restarting", [true, false]],
  ["does not ask the engine about an old one", { ...young, startedAtMs: NOW - 60_000 }, "running", [false]],
])("a look whose probe hangs %s", async (_, container, status, abandoned) => {
  let snapshots = 0;
  const looks = [];
  const seen = await examineYoung(snapshotOf([container]), {
    selector: { kind: "container", name: young.name },
    clock: { nowMs: () => NOW, sleep: async () => undefined },
    snapshot: async () => {
      snapshots++;
      return snapshotOf([crashed]);
    },
    examine: ({ inspected }, signal) => {
      looks.push(signal);
      return new Promise((resolve) => setImmediate(resolve, inspected.get(young.id).status));
    },
  });
  expect([seen, snapshots]).toEqual([status, abandoned.length - 1]);
  expect(looks.map(({ aborted }) => aborted)).toEqual(abandoned);
});
