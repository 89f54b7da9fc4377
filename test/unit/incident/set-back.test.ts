import { expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { withVerdict } from "../../../src/incident/check-history.ts";
import { diagnose, needsProbes } from "../../../src/incident/diagnosis.ts";
import { containerOf, eventOf, NOW, snapshotOf, subjectOf } from "../../support/facts.ts";

const BACK = NOW - 7_200_000;
const probe = (verdict) => ({ verdict, stage: "response", detail: "GET /", port: 80, tookMs: 1 });

/** The verdicts of looks at the same containers, each of which remembers the one before. */
function verdicts(containers, ...looks: [atMs: number, probed?: string][]) {
  const subject = subjectOf();
  let memory = {};
  return looks.map(([atMs, probed]) => {
    const assessment = assess({ subject, snapshot: snapshotOf(containers, [], { atMs }), memory });
    const probes = probed && needsProbes(assessment) ? [{ ...probe(probed), sentAtMs: atMs }] : [];
    const found = diagnose({ subject, assessment, probes, onProbation: false, nowMs: atMs });
    memory = withVerdict(found.memory, memory, found.diagnosis, { assessment, probes, nowMs: atMs });
    return found.diagnosis.kind === "failing" ? found.diagnosis.fault : found.diagnosis.kind;
  });
}

test("a container that has passed stays proven, so a failing check gets `tolerate` and no more", () => {
  expect(
    verdicts([containerOf()], [NOW, "pass"], [BACK, "fail"], [BACK + 9999, "fail"], [BACK + 10_000, "fail"]),
  ).toEqual(["healthy", "suspect", "suspect", "http"]);
});

test("one that heal first sees with a start in the future gets `settle` from then", () => {
  expect(verdicts([containerOf()], [BACK, "fail"], [BACK + 29_999, "fail"], [BACK + 30_000, "fail"])).toEqual(
    ["starting", "starting", "http"],
  );
});

test("one that was failing gets its time again, and no more", () => {
  const looks = [NOW, NOW + 6000, BACK, BACK + 29_999, BACK + 30_000].map((atMs) => [atMs, "fail"]);
  expect(verdicts([containerOf()], ...looks)).toEqual(["suspect", "suspect", "starting", "starting", "http"]);
});

test("a container that was never started is taken for a deploy for `deploy_grace` again", () => {
  const created = {
    ...containerOf({ status: "created", createdAtMs: NOW - 50_000 }),
    startedAtMs: undefined,
  };
  expect(verdicts([created], [NOW], [BACK], [BACK + 59_999], [BACK + 60_000])).toEqual([
    "held",
    "held",
    "held",
    "down",
  ]);
});

test("so is one that is missing", () => {
  const { diagnosis, memory } = assess({
    subject: subjectOf(),
    snapshot: snapshotOf([], [], { atMs: BACK }),
    memory: { sightings: {}, missingSinceMs: NOW },
  });
  const later = assess({
    subject: subjectOf(),
    snapshot: snapshotOf([], [], { atMs: BACK + 60_000 }),
    memory,
  });
  expect([diagnosis.hold, later.diagnosis.fault]).toEqual(["deploy", "missing"]);
});

test("a sidecar that started after the clock was set back has not lost its owner's network", () => {
  const sidecar = containerOf({ networkOwner: "vpn", startedAtMs: BACK - 1000 });
  expect(verdicts([sidecar, containerOf({ name: "vpn" })], [BACK])).toEqual(["healthy"]);
});

test("an engine whose clock is a second ahead still shows a cut network", () => {
  const sidecar = containerOf({ networkOwner: "vpn" });
  expect(verdicts([sidecar, containerOf({ name: "vpn", startedAtMs: NOW + 1000 })], [NOW])).toEqual([
    "network-cut",
  ]);
});

const stop = (agoMs) => [eventOf("kill", agoMs + 100, 15), eventOf("die", agoMs), eventOf("stop", agoMs)];

test.each([
  ["an engine whose clock is a second ahead", { finishedAtMs: NOW + 1000 }, stop(7_000_000), "down"],
  ["an end in the future", { finishedAtMs: NOW + 60_000 }, stop(7_000_000), "ambiguous"],
  ["an end before its start", { startedAtMs: NOW + 60_000, finishedAtMs: NOW }, stop(10_000), "ambiguous"],
  ["a stop at that very end", { startedAtMs: NOW + 60_000, finishedAtMs: NOW }, stop(0), "stopped"],
])("an exit with %s", (_, dates, events, expected) => {
  const down = containerOf({ status: "exited", exitCode: 1, ...dates });
  const { diagnosis } = assess({ subject: subjectOf(), snapshot: snapshotOf([down], events), memory: {} });
  expect(diagnosis.fault ?? diagnosis.hold).toBe(expected);
});
