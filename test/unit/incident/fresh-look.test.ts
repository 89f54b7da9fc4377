import { expect, test } from "vitest";
import { changeSince } from "../../../src/incident/fresh-look.ts";
import { containerOf, NOW } from "../../support/facts.ts";

test.each([
  ["is between two tries", { status: "restarting", restartCount: 2 }, "starting", true],
  ["has just begun its next try", { startedAtMs: NOW - 100, restartCount: 2 }, "healthy", true],
  ["has run for a while since", { startedAtMs: NOW - 20_000, restartCount: 2 }, "healthy", false],
  ["was restarted by hand", { startedAtMs: NOW - 100, restartCount: 0 }, "starting", false],
  ["is being stopped", { startedAtMs: NOW - 100, restartCount: 2 }, "held", false],
])("a release that crashed twice and %s", (_, facts, kind, stillHolds) => {
  const now = containerOf(facts);
  const planned = { kind: "failing", fault: "crash-loop", reason: "", targets: [now] };
  const fresh = {
    diagnosis: { kind, reason: "" },
    containers: [now],
    serving: [now],
    snapshot: { atMs: NOW },
  };
  expect(changeSince(planned, now, fresh) === undefined).toBe(stillHolds);
});
