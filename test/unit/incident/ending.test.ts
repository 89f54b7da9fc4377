import { expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { containerOf, eventOf, NOW, serviceOf, snapshotOf, subjectOf } from "../../support/facts.ts";

const ENDED = 20_000;
const die = eventOf("die", ENDED);
const restartPolicy = (name: string, maxRetries = 0) => ({ restartPolicy: { name, maxRetries } });
const exited = (overrides = {}) => containerOf({ status: "exited", finishedAtMs: NOW - ENDED, ...overrides });

/** The memory of a pass that saw it running a minute ago. */
function seenRunning(events = []) {
  const snapshot = snapshotOf([containerOf()], events, { atMs: NOW - 60_000 });
  return assess({ subject: subjectOf(), snapshot, memory: {} }).memory;
}

function causeOf(
  container,
  { events = [], memory = {}, others = [], completes = "no", unfinished, ...rest } = {},
) {
  const snapshot = snapshotOf([container, ...others], events, rest);
  const subject = subjectOf(serviceOf(), completes);
  return assess({ subject, snapshot, memory, unfinished }).memory.sightings[container.id].ending.cause;
}

const rebooted = { engineStartedAtMs: NOW - 5000, memory: seenRunning() };
const ownRestart = { action: "restart", atMs: NOW - ENDED - 1000, run: containerOf().run };
const stop = [eventOf("kill", ENDED + 100, 15), die, eventOf("stop", ENDED - 1)];
const started = eventOf("start", 3_600_000);
const looping = (name = "always", maxRetries = 0) => ({
  exitCode: 1,
  restartCount: 3,
  ...restartPolicy(name, maxRetries),
});

test.each([
  ["docker stop, whatever the exit code", { exitCode: 1 }, { events: stop }, "stopped"],
  ["docker stop on an engine that logs stop before die", {}, { events: [stop[0], stop[2], die] }, "stopped"],
  ["docker stop during the back-off", { exitCode: 1 }, { events: [die, eventOf("stop", 1000)] }, "stopped"],
  ["a stop in the back-off that does not show yet", looping(), { events: [started, die] }, "stopped"],
  ["the same with on-failure", looping("on-failure", 4), { events: [started, die] }, "stopped"],
  ["the death after Docker's last retry", looping("on-failure", 3), { events: [started, die] }, "crash"],
  ["a death whose run may have had a reload", looping(), { events: [die] }, "crash"],
  ["a death after a reload", looping(), { events: [started, eventOf("kill", ENDED + 5, 1), die] }, "crash"],
  [
    "a death before the restart policy was set",
    looping(),
    { events: [started, die, eventOf("update", 1000)] },
    "crash",
  ],
  ["docker kill", { exitCode: 137 }, { events: [eventOf("kill", ENDED + 5, 9), die] }, "stopped"],
  ["its own stop signal", { stopSignal: 3 }, { events: [eventOf("kill", ENDED + 5, 3), die] }, "stopped"],
  ["a stop from an earlier run", { exitCode: 1 }, { events: [eventOf("stop", 3_600_001), die] }, "crash"],
  ["a reload, then a crash", { exitCode: 1 }, { events: [eventOf("kill", ENDED + 5, 1), die] }, "crash"],
  ["kill -9 from the host", { exitCode: 137 }, { events: [die] }, "crash"],
  [
    "a death at the very edge of the log",
    { exitCode: 137 },
    { history: { events: [die], completeSinceMs: die.atMs } },
    "undecided",
  ],
  ["heal's own interrupted restart", {}, { events: stop, unfinished: ownRestart }, "interrupted"],
  [
    "a stop of a later run than heal's restart",
    {},
    { events: stop, unfinished: { ...ownRestart, run: "older" } },
    "stopped",
  ],
  ["a failed start", { exitCode: 128, startError: "port is taken" }, {}, "crash"],
  ["no events, a crash's exit code", { exitCode: 2 }, {}, "crash"],
  ["no events, 0", { exitCode: 0 }, {}, "undecided"],
  ["no events, 137", { exitCode: 137 }, {}, "undecided"],
  ["no events, 143", { exitCode: 143 }, {}, "undecided"],
  ["no events, the code of its own stop signal", { exitCode: 130, stopSignal: 2 }, {}, "undecided"],
  ["no events, OOM", { exitCode: 137, oomKilled: true }, {}, "crash"],
  ["no events, a child's OOM before a clean stop", { exitCode: 0, oomKilled: true }, {}, "undecided"],
  ["no events, restart: always", { exitCode: 1, ...restartPolicy("always") }, {}, "stopped"],
  [
    "no events, an OOM loop that someone ended",
    { exitCode: 137, oomKilled: true, ...restartPolicy("always") },
    {},
    "stopped",
  ],
  [
    "no events, restart: always, after a reload that heal saw",
    { exitCode: 1, ...restartPolicy("always") },
    { memory: seenRunning([eventOf("kill", 90_000, 1)]) },
    "crash",
  ],
  [
    "no events, after a stop signal that heal saw",
    { exitCode: 1 },
    { memory: seenRunning([eventOf("kill", 61_000, 15)]) },
    "stopped",
  ],
  [
    "on-failure with its retries used",
    { exitCode: 1, restartCount: 3, ...restartPolicy("on-failure", 3) },
    {},
    "crash",
  ],
  [
    "on-failure with retries left",
    { exitCode: 1, restartCount: 2, ...restartPolicy("on-failure", 3) },
    {},
    "stopped",
  ],
  [
    "a power loss",
    { exitCode: 255, finishedAtMs: NOW - 5100 },
    { engineStartedAtMs: NOW - 5000 },
    "interrupted",
  ],
  ["a shutdown of what was running", {}, rebooted, "interrupted"],
  ["a shutdown of what heal never saw running", {}, { ...rebooted, memory: {} }, "undecided"],
  [
    "a stop before the shutdown began",
    { finishedAtMs: NOW - 50_000 },
    { ...rebooted, others: [exited({ name: "db" })] },
    "undecided",
  ],
  ["unless-stopped, left down by the restart", restartPolicy("unless-stopped"), rebooted, "stopped"],
  ["a migration", {}, { completes: "yes" }, "completed"],
  ["a failed migration", { exitCode: 1 }, { completes: "yes" }, "crash"],
  ["an unchecked dependency that ended by itself", {}, { completes: "maybe", events: [die] }, "completed"],
  ["an unchecked dependency that was stopped", {}, { completes: "maybe", events: stop }, "stopped"],
])("%s", (_, container, context, expected) => {
  expect(causeOf(exited(container), context)).toBe(expected);
});

test("a verdict outlives the events that it came from", () => {
  const container = exited({ exitCode: 1 });
  const { memory } = assess({ subject: subjectOf(), snapshot: snapshotOf([container], stop), memory: {} });
  expect(causeOf(container, { memory })).toBe("stopped");
  expect(causeOf(exited({ exitCode: 1, startedAtMs: NOW - 30_000 }), { memory })).toBe("crash");
});
