import { askPerson, type Escalation } from "../incident/plan.ts";
import type { Failing } from "../model/diagnosis.ts";
import type { ServiceReport } from "../model/report.ts";
import { editRecord, incidentOf } from "../model/state.ts";
import { SECOND } from "../model/time.ts";
import { closingText } from "../notify/wording.ts";
import type { Finding } from "../trends/findings.ts";
import type { Sampler } from "../trends/sampler.ts";
import type { Case } from "./case.ts";
import { closeIncident, escalate } from "./incidents.ts";
import { climb, type Ladder } from "./ladder.ts";

/** How long a pass waits for a signal to recover. After that, later passes judge. */
const RECOVERY_WAIT_MS = 10 * SECOND;
const RECOVERY_POLL_MS = 500;
/** A finding that is back within this many times its `for` was not cured, and its tries still count. */
const RELAPSE_SPANS = 4;

export interface Verdict {
  finding: Finding;
  /** What it was repaired for, if it has recovered in this pass. */
  healed?: string;
  stop?: ServiceReport["stop"];
}

/** Acts on one finding of a service whose checks pass, and keeps its incident. */
export async function treatFinding(
  patient: Case,
  finding: Finding,
  sampler: Sampler,
  ladder: Ladder,
): Promise<Verdict> {
  if (finding.verdict !== "found") {
    settle(patient, finding);
    const { gaveUp, told } = incidentOf(patient.record, finding.key) ?? {};
    return { finding, stop: gaveUp?.stop ?? (told ? "needs-human" : undefined) };
  }
  const { key, sentence: reason, targets, watch } = finding;
  const failing: Failing = {
    kind: "failing",
    fault: "degraded",
    reason,
    targets,
    finding: { key, try: watch?.try ?? [] },
  };
  const [sound, before] = [patient.diagnosis, patient.actions.length];
  patient.diagnosis = failing;
  const escalation: Escalation | undefined = watch?.try.length
    ? await climb(patient, { ...ladder, once: true })
    : askPerson("the policy names no remedy to try for this");
  if (escalation) await escalate(patient, failing, escalation, { affected: [] });
  if (patient.diagnosis === failing) patient.diagnosis = sound;
  const acted = patient.actions.slice(before).some(({ outcome }) => outcome === "done");
  if (!acted) return { finding, stop: escalation?.stop };

  sampler.forget(finding);
  const after = await awaitRecovery(patient, finding, sampler);
  return { finding: after, healed: settle(patient, after) ? reason : undefined };
}

async function awaitRecovery(patient: Case, finding: Finding, sampler: Sampler): Promise<Finding> {
  const { clock, signal } = patient.run;
  const untilMs =
    clock.nowMs() + Math.min(patient.subject.service.settleMs ?? RECOVERY_WAIT_MS, RECOVERY_WAIT_MS);
  while (patient.diagnosis.kind === "healthy" && !signal.aborted) {
    const latest = await sampler.retake(finding.key);
    if (latest?.verdict === "clear") return latest;
    if (clock.nowMs() >= untilMs) break;
    await clock.sleep(RECOVERY_POLL_MS, signal);
  }
  return {
    ...finding,
    verdict: "undecided",
    sentence: `${finding.sentence}; a later pass will judge the remedy`,
  };
}

/** Closes the finding's incident if what opened it is over. */
export function settle({ run, name, record }: Case, { key, verdict, sentence, watch }: Finding): boolean {
  if (!incidentOf(record, key) || (verdict !== "clear" && verdict !== "noted")) return false;
  run.store.change((change) => {
    const current = editRecord(change.state, name);
    const incident = incidentOf(current, key);
    if (!incident) return;
    const attempts = incident.attempts.slice(incident.countFrom);
    const untilMs = (attempts.at(-1)?.atMs ?? 0) + RELAPSE_SPANS * (watch?.forMs ?? 0);
    current.relapses = { ...current.relapses, [key]: { attempts, untilMs } };
    closeIncident(run, change, name, closingText(name, incident, sentence, change.nowMs), key);
  });
  return true;
}
