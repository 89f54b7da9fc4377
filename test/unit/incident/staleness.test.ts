import { expect, test } from "vitest";
import { statusOf } from "../../../src/incident/status.ts";
import type { DaemonSign } from "../../../src/model/process.ts";
import { editRecord, emptyState } from "../../../src/model/state.ts";
import { NOW } from "../../support/facts.ts";

const ago = (seconds: number) => NOW - seconds * 1000;
const sign = (state: DaemonSign["state"], seconds: number) => ({ state, atMs: ago(seconds) });

test.each([
  ["a daemon runs", sign("running", 1), 20, false, true, "healthy"],
  ["it has just died", sign("dead", 1), 20, false, false, "unknown"],
  ["it is frozen", sign("silent", 8), 20, false, false, "unknown"],
  ["it is being restarted", sign("stopped", 6), 20, false, true, "healthy"],
  ["it was stopped", sign("stopped", 7), 20, false, false, "unknown"],
  ["timers have taken over", sign("dead", 600), 20, false, true, "healthy"],
  ["a pass by hand is fresh, but no watch", sign("dead", 600), 20, true, false, "healthy"],
  ["the timer has gone quiet", undefined, 301, false, false, "unknown"],
  ["the only pass, by hand, is old", undefined, 301, true, true, "unknown"],
])("%s", (_, daemon, lookedAgo, byHand, ok, shown) => {
  const state = emptyState();
  state.loops.watch = { finishedAtMs: [ago(lookedAgo + 30), ago(lookedAgo)], failedSinceGood: 0, byHand };
  editRecord(state, "web").last = { state: "healthy", reason: "", atMs: ago(lookedAgo) };
  editRecord(state, "db").last = { state: "failing", reason: "", atMs: ago(lookedAgo) };
  expect(statusOf(state, undefined, [], NOW, daemon)).toMatchObject({
    ok,
    services: [{ state: shown }, { state: "failing" }],
  });
});

test.each([
  ["silent", undefined],
  ["dead", "dead"],
] as const)("with a read-only state, a %s daemon is missing as: %s", (state, expected) => {
  const status = statusOf(emptyState(), undefined, [], NOW, sign(state, 60), true);
  expect([status.ok, status.missingDaemon?.state]).toEqual([false, expected]);
});
