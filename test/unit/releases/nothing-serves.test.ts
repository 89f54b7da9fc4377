import { expect, test } from "vitest";
import { nothingServes } from "../../../src/releases/swap-conditions.ts";
import { containerOf, NOW, snapshotOf } from "../../support/facts.ts";

const failingIn = (status) => ({ health: { status, probes: [], failingSinceMs: NOW - 5000 } });

test.each([
  ["crash-loop", "has just crashed too", { restartCount: 1, startedAtMs: NOW - 100 }, true],
  ["crash-loop", "crashed long ago", { restartCount: 1, startedAtMs: NOW - 60_000 }, false],
  ["crash-loop", "has just been deployed", { startedAtMs: NOW - 100 }, false],
  ["unhealthy", "has failed every healthcheck so far", failingIn("starting"), true],
  ["unhealthy", "is healthy, but for one miss", failingIn("healthy"), false],
])("with one replica's fault %s and another that %s", (fault, _, other, holds) => {
  const containers = [containerOf({ name: "web-1" }), containerOf({ name: "web-2", ...other })];
  const diagnosis = { kind: "failing", fault, reason: "", targets: [containers[0]] };
  expect(nothingServes(diagnosis, { containers, snapshot: snapshotOf(containers) }, []).holds).toBe(holds);
});
