import { expect, test } from "vitest";
import { HealError } from "../../src/model/error.ts";
import { editRecord, emptyState } from "../../src/model/state.ts";
import { countRun, recordFailure } from "../../src/reconcile/run-record.ts";
import { trackTrouble } from "../../src/reconcile/troubles.ts";
import { noticeQuietLoops, remind } from "../../src/reconcile/upkeep.ts";

const MINUTE = 60_000;

function bed() {
  const state = emptyState();
  const told = [];
  const notifier = { tell: ({ nowMs }, { event }) => told.push([event, nowMs / MINUTE]) };
  const host = { notifier, remindAfterMs: 30 * MINUTE, awakeSinceMs: 0 };
  return { state, told, host, at: (minute: number) => ({ state, nowMs: minute * MINUTE, audit() {} }) };
}

test("reminders come at doubling intervals, and at least daily", () => {
  const { state, told, host, at } = bed();
  editRecord(state, "web").incident = {
    id: "i",
    reason: "",
    openedAtMs: 0,
    escalatedAtMs: MINUTE,
    affected: [],
  };
  for (let minute = 0; minute < 5000; minute++) remind(host, at(minute));
  expect(told.map(([, minute]) => minute - 1)).toEqual([30, 90, 210, 450, 930, 1890, 3330, 4770]);
});

test("a trouble that reaches another service is told again, once for each", () => {
  const { told, host, at } = bed();
  for (const [minute, about] of [["a"], ["a"], ["a", "b"], ["a"], ["a", "b"], []].entries())
    trackTrouble(host, at(minute), "observe", about[0] && "heal cannot observe", about);
  expect(told).toEqual([
    ["escalated", 0],
    ["escalated", 2],
    ["resolved", 5],
  ]);
});

test.each([
  ["engine", [0, 1, 2, 19]],
  ["policy", [0, 1, 2, 3, 4, 5, 8, 9]],
])("a trouble with the %s that keeps coming back is told at %j", (kind, minutes) => {
  const { told, host, at } = bed();
  for (let minute = 0; minute < 30; minute++)
    trackTrouble(host, at(minute + 1), kind, [0, 2, 4, 8].includes(minute) ? "it is wrong" : undefined);
  expect(told).toEqual(minutes.map((minute, index) => [index % 2 ? "resolved" : "escalated", minute + 1]));
});

test("a trouble that an older heal raised is not told again", () => {
  const { state, told, host, at } = bed();
  state.troubles.observe = { id: "i", openedAtMs: 0, escalatedAtMs: 1, attempts: [] };
  trackTrouble(host, at(1), "observe", "heal cannot observe", ["a"]);
  expect(told).toEqual([]);
});

test("one loop tells when another goes quiet, and that one gives the all-clear", () => {
  const { told, host, at } = bed();
  for (const minute of [1, 2, 3]) countRun(at(minute), "watch", "goal-met", true, false);
  countRun(at(7), "watch", "goal-met", true, true);
  for (const minute of [8, 9, 10]) noticeQuietLoops(host, at(minute), "post-deploy", minute * MINUTE);
  noticeQuietLoops(host, at(11), "watch", 11 * MINUTE);
  expect(told).toEqual([
    ["escalated", 9],
    ["resolved", 11],
  ]);
});

test.each([
  ["was only ever run by hand", true, 0],
  ["could not run because the host was off", false, 59 * MINUTE],
])("a loop that %s is not missed", (_, byHand, awakeSinceMs) => {
  const { told, host, at } = bed();
  for (const minute of [1, 2, 3]) countRun(at(minute), "watch", "goal-met", true, byHand);
  noticeQuietLoops({ ...host, awakeSinceMs }, at(60), "post-deploy", 60 * MINUTE);
  expect(told).toEqual([]);
});

test.each([
  ["engine-stopped", ["escalated"]],
  ["engine-unreachable", ["escalated", "reminder"]],
])("an hour of %s gives %j", (code, events) => {
  const { told, host, at } = bed();
  for (const minute of [1, 2, 61]) {
    const store = { change: (work) => work(at(minute)) };
    recordFailure({ ...host, store }, "watch", new HealError(code, "It is down.", "Start it."));
  }
  expect(told.map(([event]) => event)).toEqual(events);
});
