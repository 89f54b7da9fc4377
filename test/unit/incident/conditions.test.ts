import { describe, expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { directFault, mayBeLoading, sparingLoading } from "../../../src/incident/direct-checks.ts";
import { sparingDrained } from "../../../src/incident/draining.ts";
import { couldNotRun, silencedPrograms } from "../../../src/model/command-failure.ts";
import { containerOf, eventOf, NOW, serviceOf, snapshotOf, subjectOf } from "../../support/facts.ts";

const tcp = { direct: [{ kind: "tcp", port: 80 }] };
const health = (status, probe = {}) => ({
  status,
  retries: 1,
  needsMs: 20_000,
  probes: [{ startedAtMs: NOW - 500, passed: status === "healthy", output: "", ...probe }],
});

function look(containers, { service = {}, events = [], memory = {} } = {}) {
  const snapshot = snapshotOf([containers].flat().map(containerOf), events);
  return assess({ subject: subjectOf(serviceOf(service)), snapshot, memory });
}
const summary = ({ kind, fault, hold }) => [kind, fault ?? hold].filter(Boolean).join(" ");
const verdict = (...args) => summary(look(...args).diagnosis);

test.each([
  [127, "", true],
  [1, "/bin/sh: curl: not found\n", true],
  [1, "/bin/sh: 1: wget: not found\n", true],
  [1, "bash: line 1: curl: command not found\n", true],
  [2, "/bin/sh: 1: cannot create /dev/tcp/localhost/80: Directory nonexistent", true],
  [126, "sh: /check: Permission denied", true],
  [-1, 'OCI runtime exec failed: exec: "curl": executable file not found in $PATH: unknown', true],
  [-1, 'OCI runtime exec failed: exec: "/bin/sh": stat /bin/sh: no such file or directory: unknown', true],
  [2, "python3: can't open file '/app/check.py': [Errno 2] No such file or directory", true],
  [
    1,
    "Error: Cannot find module '/app/check.js'\n  code: 'MODULE_NOT_FOUND',\n  requireStack: []\n}\n\nNode.js v20",
    true,
  ],
  [1, "curl: (22) The requested URL returned error: 404 Not Found", false],
  [1, "wget: server returned error: HTTP/1.1 404 not found", false],
  [1, "sh: curl: not found\nwget: can't connect to remote host: Connection refused\n", false],
  [1, "cat: can't open '/tmp/alive': No such file or directory", false],
  [1, "bash: /dev/tcp/localhost/80: Connection refused", false],
  [126, "OCI runtime exec failed: fork/exec: resource temporarily unavailable", false],
  [-1, "Health check exceeded timeout (30s)", false],
])("a command that gave %i and %j could not be run: %s", (code, output, expected) => {
  expect(couldNotRun(code, output)).toBe(expected);
});

test.each([
  ["curl -f localhost >/dev/null 2>&1 || exit 1", ["curl"]],
  ["curl localhost 2>/dev/null | grep -q ok", ["curl"]],
  ["curl localhost &>/dev/null || /bin/wget localhost 2>&- || false", ["curl", "/bin/wget"]],
  ["curl -f localhost || exit 1", []],
  ["curl localhost 2>/dev/null || $OTHER localhost", []],
])("the healthcheck %j would hide that %j are missing", (script, programs) => {
  expect(silencedPrograms(["/bin/sh", "-c", script])).toEqual(programs);
});

test("a healthcheck that cannot run is unknown, and leaves the verdict to the service's own checks", () => {
  const broken = { health: health("unhealthy", { couldNotRun: true, output: "curl: not found" }) };
  expect(look(broken).diagnosis).toEqual({
    kind: "unknown",
    reason: expect.stringContaining("curl: not found"),
  });
  expect(look(broken, { service: tcp })).toMatchObject({
    diagnosis: { kind: "healthy" },
    serving: [{ name: "web" }],
  });
});

describe("networks", () => {
  const vpn = { name: "vpn", id: "a".repeat(64), startedAtMs: NOW - 7_200_000 };
  const client = { networkOwner: vpn.id };
  const removed = (agoMs) => ({
    events: [{ ...eventOf("destroy", agoMs, undefined, "vpn"), containerId: vpn.id }],
  });
  test.each([
    [
      "one that was disconnected goes to a person",
      { lostNetwork: { name: "n", rejoins: false } },
      {},
      "failing ambiguous",
    ],
    [
      "one that a start would connect is restarted",
      { lostNetwork: { name: "n", rejoins: true } },
      {},
      "failing network-cut",
    ],
    ["a shared one is sound while its owner is", [client, vpn], {}, "healthy"],
    ["and is cut by its restart", [client, { ...vpn, startedAtMs: NOW - 1000 }], {}, "failing network-cut"],
    ["is not healthy while it is down", [client, { ...vpn, status: "exited" }], {}, "unknown"],
    ["waits for a deploy that has removed it", client, removed(59_999), "held deploy"],
    ["and then goes to a person, since a restart would fail", client, removed(60_000), "failing ambiguous"],
  ])("%s", (_, containers, facts, expected) => {
    expect(verdict(containers, facts)).toBe(expected);
  });
});

describe("a replica that fails while a newer one has just become healthy", () => {
  const labels = { role: "web" };
  const service = { selector: { kind: "label", key: "role", value: "web" } };
  const old = { name: "web-1", labels, health: health("unhealthy") };
  const newer = (ageMs, status = "healthy") => ({
    name: "web-2",
    labels,
    createdAtMs: NOW - ageMs,
    startedAtMs: NOW - ageMs,
    health: health(status),
  });
  test.each([
    ["is being drained", [old, newer(79_999)], "held deploy"],
    ["until deploy_grace is over", [old, newer(80_000)], "failing unhealthy"],
    [
      "but not beside one that was run just after it",
      [{ ...old, startedAtMs: NOW - 9000 }, newer(5000)],
      "failing unhealthy",
    ],
    ["nor while the newer one is still starting", [old, newer(5000, "starting")], "failing unhealthy"],
    [
      "nor beside one that was only restarted",
      [old, { ...newer(5000), createdAtMs: NOW - 86_400_000 }],
      "failing unhealthy",
    ],
    [
      "nor beside one that came up with it",
      [{ ...old, startedAtMs: NOW - 4000 }, newer(5000)],
      "failing unhealthy",
    ],
  ])("%s", (_, containers, expected) => {
    expect(verdict(containers, { service })).toBe(expected);
  });

  test.each([
    [5000, "pass", "held deploy"],
    [5000, "fail", "failing http"],
    [60_000, "pass", "failing http"],
  ])("by a direct check, beside one of %i ms that gives %s, is %s", (ageMs, other, expected) => {
    const serving = [old, newer(ageMs)].map((each) => containerOf({ ...each, health: undefined }));
    const probes = ["fail", other].map((verdict, index) => ({ verdict, containerId: serving[index].id }));
    expect(summary(sparingDrained(directFault(probes, serving), probes, serving, serviceOf(), NOW))).toBe(
      expected,
    );
  });
});

describe("a container that Docker keeps restarting", () => {
  const worker = { restartCount: 4, startedAtMs: NOW - 1000, finishedAtMs: NOW - 1100 };
  const runs = (codes, lengthMs = 12_000) =>
    codes.flatMap((code, index) => {
      const agoMs = 1100 + (codes.length - 1 - index) * 12_100;
      return [
        eventOf("start", agoMs + lengthMs),
        { ...eventOf("die", agoMs), labels: { exitCode: `${code}` } },
      ];
    });
  test.each([
    ["recycles if it ends with 0", {}, { events: runs([0, 0, 0, 0]) }, "healthy"],
    ["also with one crash in between", {}, { events: runs([0, 0, 0, 1]) }, "healthy"],
    ["loops if it crashes", {}, { events: runs([0, 1, 1, 1]) }, "failing crash-loop"],
    ["loops if it ends at once", {}, { events: runs([0, 0, 0, 0], 300) }, "failing crash-loop"],
    [
      "loops if it has visitors",
      { ports: [{ hostPort: 80 }] },
      { events: runs([0, 0, 0, 0]) },
      "failing crash-loop",
    ],
    ["or a port that is checked", {}, { events: runs([0, 0, 0, 0]), service: tcp }, "failing crash-loop"],
  ])("%s", (_, container, facts, expected) => {
    expect(verdict({ ...worker, ...container }, facts)).toBe(expected);
  });

  test("is remembered to recycle once the engine has forgotten", () => {
    const { memory } = look(worker, { events: runs([0, 0, 0, 0]) });
    expect(verdict({ ...worker, restartCount: 5 }, { memory })).toBe("healthy");
  });
});

describe("direct checks", () => {
  const replicas = ["a", "b"].map((id) => containerOf({ id }));
  const said = (...verdicts) =>
    verdicts.map((verdict, index) => ({ verdict, detail: verdict, containerId: replicas[index].id }));
  const unhealthy = (targets) => ({ kind: "failing", fault: "unhealthy", reason: "", targets });

  test("blame only the replica that failed, and a URL blames none", () => {
    expect(directFault(said("pass", "fail"), replicas)).toMatchObject({
      fault: "http",
      targets: [{ id: "b" }],
    });
    expect(directFault([{ verdict: "fail" }], replicas)).toBeUndefined();
  });

  test("spare a store that is loading, whatever Docker says, but not its other replica", () => {
    expect(mayBeLoading({ direct: [{ kind: "tcp", speaks: "redis" }] }, unhealthy(replicas))).toBe(true);
    expect(mayBeLoading(tcp, unhealthy(replicas))).toBe(false);
    expect(sparingLoading(unhealthy([replicas[0]]), said("starting"))).toMatchObject({ kind: "starting" });
    expect(sparingLoading(unhealthy(replicas), said("starting", "pass"))).toMatchObject({
      targets: [{ id: "b" }],
    });
  });
});

test("a label that heal cannot read is named, and hides no fault", () => {
  const service = { labelProblem: "its label is odd" };
  expect(look({}, { service }).diagnosis).toEqual({ kind: "unknown", reason: "its label is odd" });
  expect(verdict({ health: health("unhealthy") }, { service })).toBe("failing unhealthy");
});
