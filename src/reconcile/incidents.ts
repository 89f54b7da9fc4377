import { isOwnRestart } from "../incident/container-history.ts";
import { editCounts } from "../incident/counts.ts";
import { isNews, noteNewRelease, openIncident } from "../incident/incident.ts";
import { closestLesson, keepAtHand, lessonOf } from "../incident/lessons.ts";
import type { Escalation } from "../incident/plan.ts";
import { stoppedRuns } from "../incident/removal.ts";
import { symptomOf } from "../incident/rules.ts";
import { hasNewRelease, remember } from "../incident/service-history.ts";
import type { Failing } from "../model/diagnosis.ts";
import {
  type Change,
  editRecord,
  type Incident,
  incidentOf,
  incidentsOf,
  setIncident,
} from "../model/state.ts";
import { closingText, escalationText, stoppedText } from "../notify/wording.ts";
import type { Case } from "./case.ts";
import { condensedLog } from "./container-log.ts";
import { gatherEvidence, judgeRule } from "./experience.ts";
import type { Voice } from "./host.ts";
import { notice } from "./troubles.ts";

/** The other services that an incident concerns. */
export type Affected = Pick<Incident, "affected" | "canary">;

/** Under the lock, before any repair: settles what an earlier run left open, and notices a new release. */
export function catchUpOnRecord(patient: Case): void {
  const { run, name, assessment, found } = patient;
  const { incident } = found;
  // The daemon looks before it takes the lock, and may have seen another run's action under way.
  const unfinished =
    found.unfinished && patient.record.unfinished?.atMs === found.unfinished.atMs
      ? found.unfinished
      : undefined;
  const stillStopping = assessment.containers.some(
    (container) =>
      container.status === "running" &&
      isOwnRestart(container, unfinished, run.clock.nowMs()) &&
      assessment.memory.sightings?.[container.id]?.stopSignalAtMs,
  );
  const lost = unfinished && !stillStopping && assessment.diagnosis.kind !== "unknown";
  const released = incidentsOf(found).length > 0 && hasNewRelease(found, assessment.containers);
  if (!lost && !released) return;
  run.store.change((change) => {
    remember(change, name, patient.memory);
    const record = editRecord(change.state, name);
    const entry = { service: name, incident: incident?.id };
    if (lost) {
      record.unfinished = undefined;
      const text = `its outcome was never seen; now: ${patient.diagnosis.reason}`;
      change.audit({ ...entry, kind: "outcome", action: unfinished.action, outcome: "unknown", text });
    }
    if (released) noteNewRelease(change, name);
  });
}

/** Tells a person, once. */
export async function escalate(
  patient: Case,
  failing: Failing,
  escalation: Escalation,
  others: Affected,
): Promise<void> {
  const { run, name: service } = patient;
  const { stop, reason: why, final } = escalation;
  const known = incidentOf(patient.record, failing.finding?.key);
  const news = isNews(known);
  const isUp = !["down", "missing", "crash-loop"].includes(failing.fault);
  const hasWorsened = !news && known?.toldWhileUp && !isUp;
  if (!news && !hasWorsened && (known?.gaveUp || !final) && (known?.pages || failing.fault !== "page"))
    return;
  const log =
    (news || hasWorsened) && !run.dryRun && failing.fault !== "path"
      ? await condensedLog(run, patient.culprit)
      : undefined;
  run.store.change((change) => {
    remember(change, service, patient.memory);
    const incident = openIncident(change, service, failing);
    if (news) editCounts(change.state, service).escalations++;
    const gaveUp = final ? { stop, reason: why } : undefined;
    Object.assign(incident, joined(incident, others), {
      gaveUp,
      told: why,
      toldWhileUp: isUp,
      escalatedAtMs: change.nowMs,
    });
    const container = patient.assessment.containers[0]?.name;
    const earlier = closestLesson(change.state.lessons, service, symptomOf(failing), incident);
    const text = escalationText({ service, incident, failing, why, final, container, log, earlier });
    if (final) judgeRule(run, change, incident, undefined);
    change.audit({
      kind: "escalated",
      loop: run.loop,
      service,
      incident: incident.id,
      text,
      data: { why, gaveUp },
    });
    if (news || hasWorsened)
      run.notifier.tell(change, {
        event: news ? "escalated" : "reminder",
        incident: incident.id,
        service,
        text,
      });
  });
  await gatherEvidence(patient, failing);
}

/** Closes the service's incident, now that its checks pass. */
export function closeRecovered(patient: Case, others: Affected): void {
  const { run, name } = patient;
  run.store.change((change) => {
    remember(change, name, patient.memory);
    const { incident } = editRecord(change.state, name);
    if (!incident) return;
    Object.assign(incident, joined(incident, others));
    closeIncident(run, change, name, closingText(name, incident, patient.diagnosis.reason, change.nowMs));
  });
}

export function closeIncident(
  voice: Voice,
  change: Change,
  service: string,
  text: string,
  finding?: string,
): void {
  const record = editRecord(change.state, service);
  const incident = incidentOf(record, finding);
  if (!incident) return;
  setIncident(record, finding, undefined);
  const lesson = lessonOf(service, finding ?? incident.fault, incident, change.nowMs);
  keepAtHand(change.state, lesson);
  judgeRule(voice, change, incident, lesson.curedBy);
  change.audit({
    kind: "closed",
    service,
    incident: incident.id,
    text,
    data: { escalated: !!incident.escalatedAtMs, finding, lesson },
  });
  const event = incident.escalatedAtMs ? "resolved" : "healed";
  const routine = event === "healed" && incident.attempts.length <= 1 && incident.affected.length === 0;
  voice.notifier.tell(change, { event, incident: incident.id, service, text, routine });
}

/** Names other services in an incident that is open. */
export function noteAffected({ run, name, record }: Case, others: Affected): void {
  const known = record.incident;
  if (
    !known ||
    (others.affected.every((each) => known.affected.includes(each)) && (known.canary || !others.canary))
  )
    return;
  run.store.change(({ state }) => {
    const { incident } = editRecord(state, name);
    if (incident) Object.assign(incident, joined(incident, others));
  });
}

/** Says once that an operator has stopped a container. */
export function announceStop(patient: Case): void {
  const { run, name, assessment, diagnosis, memory } = patient;
  const stopped = stoppedRuns(memory, assessment.containers);
  const key = stopped.join();
  if (stopped.every((each) => patient.record.toldStop?.includes(each))) return;
  run.store.change((change) => {
    remember(change, name, memory);
    editRecord(change.state, name).toldStop = key;
    notice(run, change, stoppedText(name, diagnosis.reason), name);
  });
}

function joined(incident: Incident, { affected, canary }: Affected): Affected {
  return { affected: [...new Set([...incident.affected, ...affected])], canary: incident.canary || canary };
}
