import { expect, test } from "vitest";
import { holdOn } from "../../../src/incident/holds.ts";
import { applyReset } from "../../../src/incident/operator.ts";
import { planRepair } from "../../../src/incident/plan.ts";
import { hasGoneQuiet } from "../../../src/incident/quiet.ts";
import { editRecord, emptyState, recordOf } from "../../../src/model/state.ts";
import { containerOf, NOW, policyOf, serviceOf } from "../../support/facts.ts";

const HOUR = 3_600_000;
const remedies = new Map([
  ["inside", { where: "container", argv: ["true"], timeoutMs: 1 }],
  ["outside", { where: "host", argv: ["true"], timeoutMs: 1 }],
]);
const ALL = ["start", "restart", "inside", "outside"];

function stateWith({ tried = [], repairsAgo = [], hostRepairs = 0, gaveUp } = {}) {
  const state = emptyState();
  state.repairsAtMs = Array(hostRepairs).fill(NOW - 1);
  Object.assign(editRecord(state, "web"), {
    repairsAtMs: repairsAgo.map((ms) => NOW - ms),
    incident: { attempts: tried.map((action) => ({ action })), countFrom: 0, gaveUp },
  });
  return state;
}

function plan(
  fault,
  { allow = ALL, container, ownIds = [], service, ...history } = {},
  state = stateWith(history),
) {
  const failing = {
    kind: "failing",
    fault,
    reason: fault,
    targets: fault === "missing" ? [] : [containerOf(container)],
  };
  const planned = planRepair({
    service: serviceOf({ remedies, ...service }, allow),
    failing,
    policy: policyOf(),
    state,
    ownIds,
    record: recordOf(state, "web"),
    fallback: "emergency",
    nowMs: NOW,
  });
  expect(planned.reason).not.toBe("");
  return planned.kind === "repair" ? planned.name : planned.stop;
}

const until = (untilMs: number) => ({ service: { allow: [{ action: "restart", untilMs }] } });

test.each([
  ["starts what is down", "down", {}, "start"],
  ["skips start for what runs", "unhealthy", {}, "restart"],
  ["follows the order of allow", "unhealthy", { allow: ["inside", "restart"] }, "inside"],
  ["tries a remedy twice", "unhealthy", { tried: ["restart"] }, "restart"],
  ["then takes the next", "unhealthy", { tried: ["restart", "restart"] }, "inside"],
  ["runs nothing inside what is down", "down", { tried: ["start", "start"] }, "outside"],
  ["never restarts a crash loop", "crash-loop", { allow: ["restart"] }, "needs-human"],
  ["a host remedy can bring back what is missing", "missing", {}, "outside"],
  ["touches nothing for a broken path", "path", {}, "needs-human"],
  ["touches nothing on a guess", "ambiguous", {}, "needs-human"],
  ["denies by default", "down", { allow: [] }, "needs-human"],
  ["stalls at the ladder's end", "down", { allow: ["start"], tried: ["start", "start"] }, "stalled"],
  ["stays stopped when the fault changes", "down", { gaveUp: { stop: "stalled", reason: "x" } }, "stalled"],
  ["remembers to the hour's end", "down", { repairsAgo: [HOUR - 1, 3, 2, 1] }, "budget-spent"],
  ["forgets as the hour closes", "down", { repairsAgo: [HOUR, 3, 2, 1] }, "start"],
  ["is not refilled by a clock set back", "down", { repairsAgo: Array(4).fill(-2 * HOUR) }, "budget-spent"],
  ["has the host's last repair", "down", { hostRepairs: 59 }, "start"],
  ["minds the host's budget", "down", { hostRepairs: 60 }, "budget-spent"],
  ["allows until the last instant", "unhealthy", until(NOW), "restart"],
  ["and no longer", "unhealthy", until(NOW - 1), "needs-human"],
  ["never repairs heal's own container", "unhealthy", { ownIds: ["id-w"] }, "needs-human"],
  [
    "leaves Swarm's alone",
    "unhealthy",
    { container: { labels: { "com.docker.swarm.task.id": "1" } } },
    "needs-human",
  ],
])("the ladder %s", (_, fault, context, expected) => {
  expect(plan(fault, context)).toBe(expected);
});

test("a reset clears the tries and the budget", () => {
  const state = stateWith({
    tried: ["start", "start"],
    repairsAgo: [1, 1, 1, 1],
    hostRepairs: 60,
    gaveUp: { stop: "stalled" },
  });
  applyReset(state, "web");
  expect(plan("down", {}, state)).toBe("start");
});

test.each([
  ["01:59:59", "web", false],
  ["02:00:00", "web", true],
  ["02:59:59", "web", true],
  ["03:00:00", "web", false],
  ["02:30:00", "db", false],
])("a window at 03:00 in Berlin, at %s UTC, for %s: %s", (time, service, held) => {
  const maintenance = [{ cron: "0 3 * * *", forMs: HOUR, timezone: "Europe/Berlin", services: ["web"] }];
  const hold = holdOn(service, policyOf({ maintenance }), emptyState(), Date.parse(`2030-01-01T${time}Z`));
  expect(hold !== undefined).toBe(held);
});

test.each([
  ["every minute, silent for five", 60_000, 300_000, false],
  ["every minute, silent for longer", 60_000, 300_001, true],
  ["every hour, silent for three", HOUR, 3 * HOUR, false],
  ["every hour, silent for longer", HOUR, 3 * HOUR + 1, true],
])("a loop that ran %s", (_, everyMs, silentMs, quiet) => {
  const finishedAtMs = [3, 2, 1, 0].map((back) => NOW - silentMs - back * everyMs);
  expect(hasGoneQuiet("watch", { finishedAtMs, failedSinceGood: 0 }, NOW)).toBe(quiet);
});
