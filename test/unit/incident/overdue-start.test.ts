import { expect, test } from "vitest";
import { assess } from "../../../src/incident/assessment.ts";
import { diagnose } from "../../../src/incident/diagnosis.ts";
import { NO_PROGRESS } from "../../../src/incident/observation.ts";
import { healthcheckWrongSinceMs } from "../../../src/incident/readiness.ts";
import { step } from "../../../src/incident/step.ts";
import { BLANK_RECORD, emptyState } from "../../../src/model/state.ts";
import { WATCH } from "../../../src/reconcile/profiles.ts";
import { containerOf, NOW, policyOf, snapshotOf, subjectOf } from "../../support/facts.ts";

const MINUTE = 60_000;
const REFUSED = {
  kind: "url",
  verdict: "fail",
  stage: "connect",
  detail: "refused",
  sentAtMs: NOW,
  tookMs: 1,
};
const PAGE =
  "web has been failing for 3m, and heal is still waiting for it: not ready since its start: refused";

test.each([
  ["within page_after", MINUTE, undefined, []],
  ["beyond it", 3 * MINUTE, undefined, [PAGE]],
  ["beyond it, within a start period", 3 * MINUTE, 5 * MINUTE, []],
])("a start that a patient healthcheck covers, %s", (_, ageMs, startPeriodMs, pages) => {
  const subject = subjectOf();
  const health = { status: "starting", probes: [], retries: 40, needsMs: 20 * MINUTE, startPeriodMs };
  const snapshot = snapshotOf([containerOf({ startedAtMs: NOW - ageMs, health })]);
  const look = { subject, assessment: assess({ subject, snapshot, memory: {} }), probes: [REFUSED] };
  const seen = {
    ...{ ...look, ...diagnose({ ...look, nowMs: NOW }), pages: [], dependents: new Map(), facts: {} },
    ...{ policy: policyOf(), state: emptyState(), ownIds: [], progress: NO_PROGRESS },
  };
  const { messages, intent } = step(BLANK_RECORD, seen, WATCH, NOW);
  expect([intent, messages.map(({ text }) => text.split("\n")[0])]).toEqual([undefined, pages]);
});

test.each([
  ["wget: server returned error: HTTP/1.1 404 Not Found", true],
  ["curl: (22) The requested URL returned error: 500", true],
  ["curl: (22) The requested URL returned error: 503", false],
  ["curl: (7) Failed to connect to localhost port 443", false],
  ["", false],
])("the healthcheck's output %j is a wrong answer: %s", (output, isWrong) => {
  const serving = [containerOf({ health: { probes: [{ output, startedAtMs: NOW }] } })];
  expect(healthcheckWrongSinceMs({ serving }) === NOW).toBe(isWrong);
});
