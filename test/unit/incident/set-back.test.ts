import { expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { diagnose, needsProbes, withVerdict } from "../../../src/incident/diagnosis.ts";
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

test("a container keeps its age, so a failing check gets `tolerate` and no more", () => {
  expect(
    verdicts([containerOf()], [NOW, "pass"], [BACK, "fail"], [BACK + 9999, "fail"], [BACK + 10_000, "fail"]),
  ).toEqual(["healthy", "suspect", "suspect", "http"]);
});

test("one that heal first sees with a start in the future gets `settle` from then", () => {
  expect(verdicts([containerOf()], [BACK, "fail"], [BACK + 29_999, "fail"], [BACK + 30_000, "fail"])).toEqual(
    ["starting", "starting", "http"],
  );
});

test("the time that a check has failed for is neither lost nor stretched", () => {
  expect(
    verdicts([containerOf()], [NOW, "fail"], [NOW + 6000, "fail"], [BACK, "fail"], [BACK + 4000, "fail"]),
  ).toEqual(["suspect", "suspect", "suspect", "http"]);
});

test("a container that was never started is taken for a deploy for `deploy_grace`", () => {
  const created = {
    ...containerOf({ status: "created", createdAtMs: NOW - 50_000 }),
    startedAtMs: undefined,
  };
  expect(verdicts([created], [NOW], [BACK], [BACK + 10_000])).toEqual(["held", "held", "down"]);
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

test.each([
  ["an engine whose clock is a second ahead", 1000, [eventOf("stop", 7_000_000)]],
  ["a clock that was set back", 60_000, [eventOf("kill", 7_000_100, 15), eventOf("stop", 7_000_000)]],
])("with %s, an earlier run's stop does not excuse a crash", (_, aheadMs, events) => {
  const crashed = containerOf({ status: "exited", exitCode: 1, finishedAtMs: NOW + aheadMs });
  const { diagnosis } = assess({ subject: subjectOf(), snapshot: snapshotOf([crashed], events), memory: {} });
  expect(diagnosis.fault).toBe("down");
});
