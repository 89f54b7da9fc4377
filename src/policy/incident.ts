import type { Failing } from "../model/diagnosis.ts";
import { type Change, editRecord, type Incident } from "../model/state.ts";

/** Readable, and stable for as long as the incident lasts. */
export function incidentId(about: string, nowMs: number): string {
  return `${about}-${Math.floor(nowMs).toString(36)}`;
}

/** The service's open incident, opened now if it has none. */
export function openIncident(change: Change, service: string, { fault, reason }: Failing): Incident {
  const record = editRecord(change.state, service);
  if (record.incident) {
    record.incident.pages ||= fault === "page";
    return record.incident;
  }
  const id = incidentId(service, change.nowMs);
  record.incident = {
    id,
    fault,
    reason,
    openedAtMs: change.nowMs,
    attempts: [],
    countFrom: 0,
    affected: [],
    pages: fault === "page",
  };
  change.audit({ kind: "opened", service, incident: id, text: reason, data: { fault } });
  return record.incident;
}

/** Lets the ladder start over. The incident itself stays open until the checks pass. */
export function resumeRepairs(incident: Incident): void {
  incident.countFrom = incident.attempts.length;
  incident.gaveUp = undefined;
  incident.told = undefined;
  incident.standIn = undefined;
}

export function noteNewRelease({ state, audit }: Change, service: string): void {
  const { incident } = editRecord(state, service);
  if (!incident) return;
  resumeRepairs(incident);
  audit({ kind: "resumed", service, incident: incident.id, text: "a new release: repairs may start again" });
}
