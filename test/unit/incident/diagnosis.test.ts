import { describe, expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { carriedOver } from "../../../src/incident/check-history.ts";
import { diagnose, needsProbes } from "../../../src/incident/diagnosis.ts";
import { containerOf, eventOf, NOW, serviceOf, snapshotOf, subjectOf } from "../../support/facts.ts";

const probeAt = (agoMs: number, passed = false) => ({ startedAtMs: NOW - agoMs, passed, output: "" });
const health = (status, probes = [probeAt(500, status === "healthy")]) => ({
  health: { status, probes, retries: 1, needsMs: 90_000 },
});
const probe = (verdict, stage = "response") => ({
  verdict,
  stage,
  detail: "GET /",
  port: 443,
  sentAtMs: NOW,
  tookMs: 1,
});
const failingFor = (ms: number) => ({ failingSinceMs: NOW - ms });

function look(containers, { service = {}, events = [], memory = {}, probes = [], onProbation = false } = {}) {
  const subject = subjectOf(serviceOf(service));
  const assessment = assess({
    subject,
    snapshot: snapshotOf([containers].flat().map(containerOf), events),
    memory,
  });
  const made = needsProbes(assessment) ? probes : [];
  return diagnose({ subject, assessment, probes: made, onProbation, nowMs: NOW });
}

function verdict(...args) {
  const { diagnosis } = look(...args);
  return [diagnosis.kind, diagnosis.kind === "failing" ? diagnosis.fault : diagnosis.hold]
    .filter(Boolean)
    .join(" ");
}

describe("a start that Docker calls unhealthy", () => {
  const REFUSED = "curl: (7) Failed to connect to localhost port 80: Connection refused";
  const started = (output, { agoMs = 15_000, command = ["check"], earlier = [] } = {}) => ({
    startedAtMs: NOW - agoMs,
    health: { ...health("unhealthy", [...earlier, { ...probeAt(500), output }]).health, check: { command } },
  });
  test.each([
    ["is not listening yet", started(REFUSED), "suspect"],
    ["is a database that is starting", started("127.0.0.1:5432 - rejecting connections"), "suspect"],
    ["fails a silent request", started("", { command: ["sh", "-c", "curl -fs localhost"] }), "suspect"],
    ["passed before this start", started(REFUSED, { earlier: [probeAt(20_000, true)] }), "suspect"],
    ["has passed since", started(REFUSED, { earlier: [probeAt(9000, true)] }), "failing unhealthy"],
    ["has had its settle", started(REFUSED, { agoMs: 90_000 }), "failing unhealthy"],
    ["answers errors", started("curl: (22) The requested URL returned error: 500"), "failing unhealthy"],
  ])("and that %s", (_, container, expected) => expect(verdict(container)).toBe(expected));

  test.each([
    [9000, "failing unhealthy"],
    [20_000, "suspect"],
  ])("and that the events alone show healthy %i ms ago", (agoMs, expected) =>
    expect(verdict(started(REFUSED), { events: [eventOf("health_status: healthy", agoMs)] })).toBe(expected),
  );

  const WRONG = "wget: server returned error: HTTP/1.1 500 Internal Server Error";
  test.each([
    [[REFUSED, WRONG], 5000],
    [[WRONG, WRONG], 10_000],
    [[WRONG, REFUSED], 500],
  ])("after %j has been answering wrongly for %i ms when heal first looks", (outputs, forMs) => {
    const earlier = outputs.map((output, index) => ({ ...probeAt(10_000 - index * 5000), output }));
    expect(look(started(WRONG, { earlier })).memory.wrongSinceMs).toBe(NOW - forMs);
  });
});

describe("one container", () => {
  const miss = [probe("fail")];
  test.each([
    ["running is enough without checks", {}, {}, "healthy"],
    [
      "but not in the first instant after a repair",
      { startedAtMs: NOW - 2999 },
      { onProbation: true },
      "starting",
    ],
    ["Docker's unhealthy counts at once", health("unhealthy"), {}, "failing unhealthy"],
    ["unless tolerate is set", health("unhealthy"), { service: { tolerateMs: 5000 } }, "suspect"],
    [
      "unhealthy ends starting at once",
      { ...health("unhealthy"), startedAtMs: NOW - 1000 },
      {},
      "failing unhealthy",
    ],
    [
      "a short settle does not overrule the start period",
      { ...health("starting"), startedAtMs: NOW - 60_000 },
      { service: { settleMs: 1000 }, probes: miss },
      "starting",
    ],
    ["a healthcheck that never runs is unknown", health("starting"), {}, "unknown"],
    ["paused", { status: "paused", ...health("unhealthy") }, {}, "held frozen"],
    ["unpaused, before a probe", health("unhealthy"), { events: [eventOf("unpause", 100)] }, "starting"],
    [
      "unpaused, after a failed probe",
      health("unhealthy"),
      { events: [eventOf("unpause", 600)] },
      "failing unhealthy",
    ],
    ["unpaused, with the event forgotten", health("unhealthy", [probeAt(9000, true)]), {}, "starting"],
    ["a stop under way", health("unhealthy"), { events: [eventOf("kill", 8000, 15)] }, "held stopping"],
    [
      "a stop signal that it ignored long ago",
      health("unhealthy"),
      { events: [eventOf("kill", 600_000, 15)] },
      "failing unhealthy",
    ],
    [
      "a remedy has not been probed yet",
      health("unhealthy"),
      { memory: { graceFromMs: NOW - 100 } },
      "starting",
    ],
    [
      "a remedy has been probed in vain",
      health("unhealthy"),
      { memory: { graceFromMs: NOW - 10_000 } },
      "failing unhealthy",
    ],
    ["the first miss, even with no tolerance", {}, { service: { tolerateMs: 0 }, probes: miss }, "suspect"],
    ["misses within tolerate", {}, { memory: failingFor(9999), probes: miss }, "suspect"],
    ["misses for all of tolerate", {}, { memory: failingFor(10_000), probes: miss }, "failing http"],
    [
      "young and not passed yet",
      { startedAtMs: NOW - 29_999 },
      { memory: failingFor(20_000), probes: miss },
      "starting",
    ],
    [
      "as old as settle",
      { startedAtMs: NOW - 30_000 },
      { memory: failingFor(20_000), probes: miss },
      "failing http",
    ],
    [
      "young, but it had passed",
      { startedAtMs: NOW - 20_000 },
      { memory: { ...failingFor(10_000), passedAtMs: NOW - 15_000 }, probes: miss },
      "failing http",
    ],
    [
      "no connection to a healthy container",
      health("healthy"),
      { memory: failingFor(10_000), probes: [probe("fail", "connect")] },
      "failing path",
    ],
    [
      "no connection, and no healthcheck to vouch",
      {},
      { memory: failingFor(10_000), probes: [probe("fail", "connect")] },
      "failing http",
    ],
    [
      "a bad certificate in front of it",
      {},
      { memory: failingFor(10_000), probes: [probe("fail", "tls")] },
      "failing path",
    ],
    [
      "a check that cannot be made is no pass",
      health("healthy"),
      { probes: [probe("pass"), probe("unknown", "lookup")] },
      "unknown",
    ],
    [
      "many restarts in a young container",
      { restartCount: 5, createdAtMs: NOW - 9000, startedAtMs: NOW - 500 },
      {},
      "failing crash-loop",
    ],
    ["as many over a whole day", { restartCount: 5, startedAtMs: NOW - 500 }, {}, "healthy"],
    [
      "a loop that it has outlasted",
      { restartCount: 5, createdAtMs: NOW - 40_000, startedAtMs: NOW - 30_000 },
      {},
      "healthy",
    ],
    ["just created", { status: "created", createdAtMs: NOW - 59_999 }, {}, "held deploy"],
    ["created and forgotten", { status: "created", createdAtMs: NOW - 60_000 }, {}, "failing down"],
  ])("%s", (_, container, context, expected) => {
    expect(verdict(container, context)).toBe(expected);
  });
});

describe("replicas", () => {
  const selector = { kind: "label", key: "role", value: "web" };
  const replica = (name: string, rest = {}) => ({ name, labels: { role: "web" }, ...rest });
  const crashed = (name: string, agoMs = 1000) =>
    replica(name, { status: "exited", exitCode: 1, finishedAtMs: NOW - agoMs });

  test("old containers are left down once the count is met", () => {
    expect(verdict([replica("a"), crashed("b")], { service: { selector, replicas: 1 } })).toBe("healthy");
  });

  test("only as many are started as are due, the latest first", () => {
    const { diagnosis } = look([replica("a"), crashed("b", 9000), crashed("c")], {
      service: { selector, replicas: 2 },
    });
    expect(diagnosis.targets.map(({ name }) => name)).toEqual(["c"]);
  });

  test("too few is missing", () => {
    expect(verdict([replica("a")], { service: { selector, replicas: 2 } })).toBe("failing missing");
  });
});

test.each([
  ["never seen", {}, "failing missing"],
  ["removed within the grace", { events: [eventOf("destroy", 59_999)] }, "held deploy"],
  ["removed before it", { events: [eventOf("destroy", 60_000)] }, "failing missing"],
  ["first noticed gone now", { memory: { sightings: {} } }, "held deploy"],
  [
    "noticed gone a minute ago",
    { memory: { sightings: {}, missingSinceMs: NOW - 60_000 } },
    "failing missing",
  ],
])("a service without a container: %s", (_, context, expected) => {
  expect(verdict([], context)).toBe(expected);
});

test("a miss from an earlier pass counts only where tolerate spans passes", () => {
  expect(carriedOver(failingFor(60_000), serviceOf(), false).failingSinceMs).toBeUndefined();
  expect(carriedOver(failingFor(60_000), serviceOf({ tolerateMs: 300_000 }), false)).toEqual(
    failingFor(60_000),
  );
});
