import { expect, test } from "vitest";
import { type LookFacts, lookOf } from "../../../src/incident/look.ts";
import type { Container } from "../../../src/model/container.ts";
import type { Diagnosis, Fault } from "../../../src/model/diagnosis.ts";
import { containerOf, eventOf, NOW } from "../../support/facts.ts";

const healthy: Diagnosis = { kind: "healthy", reason: "" };
const starting: Diagnosis = { kind: "starting", reason: "" };
const failing = (fault: Fault, ...containers: Container[]) => ({
  diagnosis: { kind: "failing", fault, reason: "", targets: containers.slice(0, 1) } as const,
  containers,
});
const look = (facts: Partial<LookFacts>) =>
  lookOf({
    service: "web",
    nowMs: NOW,
    diagnosis: healthy,
    memory: {},
    containers: [containerOf()],
    events: [],
    checks: [],
    ...facts,
  });
const exited = containerOf({ status: "exited", finishedAtMs: NOW - 7000 });
const other = containerOf({ name: "web-2" });
const restarted = containerOf({ restartCount: 2, finishedAtMs: NOW - 5000, startedAtMs: NOW - 4000 });
const probes = [true, false, false].map((passed, index) => ({
  passed,
  output: "",
  startedAtMs: NOW - 30_000 + index * 10_000,
}));
const sick = containerOf({ health: { status: "unhealthy", probes, retries: 2, needsMs: 0 } });
const died = (agoMs: number, exitCode: string) => ({ ...eventOf("die", agoMs), labels: { exitCode } });

// biome-ignore format: one case a line
test.each<[string, Partial<LookFacts>, object]>([
  ["an exit dates the outage", failing("down", exited), { state: "down", failingSinceMs: NOW - 7000 }],
  ["so does the first failed run of Docker's healthcheck", failing("unhealthy", sick), { state: "down", failingSinceMs: NOW - 20_000 }],
  ["a miss within tolerate is down", { diagnosis: { kind: "suspect", reason: "", untilMs: 0 }, memory: { failingSinceMs: 5 } }, { state: "down", failingSinceMs: 5 }],
  ["one replica of two is no outage", failing("down", exited, other), { state: "up" }],
  ["unless the URL fails", failing("http", exited, other), { state: "down" }],
  ["a crash loop is down around a crash", failing("crash-loop", restarted), { state: "down" }],
  ["and up between two", failing("crash-loop", containerOf()), { state: "up" }],
  ["a start with failing checks is down", { diagnosis: starting, checks: [{ verdict: "fail", tookMs: 1 }] }, { state: "down", responseMs: undefined }],
  ["the slowest check gives the response time", { checks: [{ verdict: "pass", tookMs: 9 }, { verdict: "pass", tookMs: 4 }] }, { responseMs: 9 }],
  ["what nothing checks serves from its start", { containers: [restarted] }, { servingSinceMs: NOW - 4000 }],
  ["what is checked serves once that passes", { checks: [{ verdict: "pass", tookMs: 1 }] }, { servingSinceMs: undefined }],
  ["an operator's stop is a hold", { diagnosis: { kind: "held", hold: "stopped", reason: "stopped" } }, { state: "stopped", hold: "stopped" }],
  ["Docker gets the credit for its restart", { containers: [restarted] }, { cure: { by: "docker" } }],
  ["a first start is a deploy", {}, { cure: { by: "deploy" } }],
  ["a later one is an operator's", { containers: [containerOf({ finishedAtMs: 1 })] }, { cure: { by: "operator" } }],
  ["unless it was heal's, which then gets no credit unasked", { containers: [containerOf({ startedAtMs: NOW - 1000 })], attempts: [{ action: "restart", atMs: NOW - 2000 }] }, { cure: undefined }],
  ["an inspection shows the last restart", { containers: [restarted] }, { crashes: [{ atMs: NOW - 5000, backAtMs: NOW - 4000, cause: "exited" }] }],
  ["events add those before it, and the causes", { containers: [restarted], events: [died(9000, "3"), eventOf("start", 8000), eventOf("oom", 5010), died(4990, "137"), eventOf("start", 4000)] }, { crashes: [{ atMs: NOW - 9000, backAtMs: NOW - 8000, cause: "exited with code 3" }, { atMs: NOW - 5000, cause: "killed, out of memory (OOM)" }] }],
  ["an OOM kill that it survived has no length", { events: [eventOf("oom", 5000)] }, { crashes: [{ atMs: NOW - 5000, backAtMs: NOW - 5000, endedBy: "itself" }] }],
  ["nor has one replica's crash", { containers: [restarted, other] }, { crashes: [{ atMs: NOW - 4000, backAtMs: NOW - 4000, cause: "web: exited; other replicas served" }] }],
  ["a restart by hand is no crash", { containers: [{ ...restarted, restartCount: 0 }], events: [died(5000, "0")] }, { crashes: [] }],
])("%s", (_, facts, found) => expect(look(facts)).toMatchObject(found));
