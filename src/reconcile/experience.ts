import { errorShapes, evidenceOf } from "../incident/lessons.ts";
import { FAILURES_TO_SUSPEND, ruleFor, symptomOf } from "../incident/rules.ts";
import type { Container } from "../model/container.ts";
import type { Failing } from "../model/diagnosis.ts";
import { isEngineTrouble } from "../model/error.ts";
import type { Rule } from "../model/rule.ts";
import { scrubberFor } from "../model/secrets.ts";
import { type Change, editRecord, type Incident, incidentOf } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import type { Case } from "./case.ts";
import type { Host, Voice } from "./host.ts";
import { notice } from "./troubles.ts";

/** How far before a failure its log is read. */
const LEAD_MS = 10 * MINUTE;
/** A container may write its first line just before the engine notes its start. */
const RUN_SLACK_MS = 100;

/** The signed rule for this failure. The log is read before a repair only where a rule asks for it. */
export async function findRule({ run, name, record }: Case, failing: Failing): Promise<Rule | undefined> {
  const symptom = symptomOf(failing);
  const rules = run.rulebook
    .active(run.store.read())
    .filter(({ when }) => when.service === name && when.symptom === symptom);
  const [container] = failing.targets;
  const earlier = incidentOf(record, failing.finding?.key)?.evidence?.log;
  const shapes =
    container && rules.some(({ when }) => when.log)
      ? errorShapes(await logBefore(run, container, run.clock.nowMs()), scrubberFor(container, run.scrub))
      : [];
  return ruleFor(rules, name, symptom, [...shapes.map((shape) => shape.name), ...(earlier ? [earlier] : [])]);
}

/** Notes what the container showed when its incident opened. It comes after the first action, which it must not delay. */
export async function gatherEvidence(
  patient: Case,
  { finding, targets: [container] }: Failing,
  rule?: Rule,
): Promise<void> {
  const { run, name } = patient;
  const known = incidentOf(patient.record, finding?.key);
  if (!known || !container || (known.evidence && (known.rule || !rule))) return;
  const evidence =
    known.evidence ??
    evidenceOf(
      container,
      await logBefore(run, container, known.openedAtMs),
      scrubberFor(container, run.scrub),
    );
  run.store.change(({ state }) => {
    const incident = incidentOf(editRecord(state, name), finding?.key);
    if (incident)
      Object.assign(incident, {
        evidence,
        rule: incident.rule ?? (rule && { id: rule.id, first: rule.effect.first }),
      });
  });
}

/** Counts an incident for or against the rule that steered it, once. */
export function judgeRule(
  voice: Voice,
  change: Change,
  incident: Incident,
  curedBy: string | undefined,
): void {
  const { rule } = incident;
  if (!rule?.first || rule.judged || !incident.attempts.some(({ action }) => action === rule.first)) return;
  rule.judged = true;
  const before = change.state.rules[rule.id] ?? {};
  const standing = { ...before, failures: curedBy === rule.first ? 0 : (before.failures ?? 0) + 1 };
  change.state.rules[rule.id] = standing;
  const text = `${rule.id} ${standing.failures > 0 ? "did not cure" : "cured"} this incident`;
  change.audit({ kind: "rule", incident: incident.id, text, data: { id: rule.id, standing } });
  if (standing.failures !== FAILURES_TO_SUSPEND) return;
  notice(
    voice,
    change,
    `The rule ${rule.id} is suspended: it has failed ${FAILURES_TO_SUSPEND} times running.\nNext: heal rules show ${rule.id}`,
  );
}

/** Says at every run, and to a person once, which rules are not followed. */
export function reportIgnoredRules(host: Host, change: Change): void {
  const { state } = change;
  const ignored = host.rulebook
    .all(state)
    .flatMap(({ file, problem }) => (problem ? [`The rule ${file} is ignored: ${problem}.`] : []));
  for (const text of ignored) {
    host.log.warn(text);
    if (!state.ignoredRules.includes(text))
      notice(host, change, `${text}\nNext: restore or remove that file; heal rules list`);
  }
  state.ignoredRules = ignored;
}

async function logBefore({ inventory }: Host, container: Container, atMs: number): Promise<string> {
  const endMs = container.status === "exited" ? Math.min(atMs, container.finishedAtMs ?? atMs) : atMs;
  try {
    return await inventory.log(
      container,
      Math.max(container.startedAtMs ?? 0, endMs - LEAD_MS) - RUN_SLACK_MS,
      atMs,
    );
  } catch (error) {
    if (!isEngineTrouble(error)) throw error;
    return "";
  }
}
