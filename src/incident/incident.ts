import type { Failing } from "../model/diagnosis.ts";
import {
  type Attempt,
  type Change,
  editRecord,
  type Incident,
  incidentOf,
  incidentsOf,
  type ServiceRecord,
  setIncident,
} from "../model/state.ts";
import { editCounts } from "./counts.ts";

/** Readable, and stable for as long as the incident lasts. */
export function incidentId(about: string, nowMs: number): string {
  return `${about}-${Math.floor(nowMs).toString(36)}`;
}

/** The open incident for this failure, opened now if there is none. */
export function openIncident(change: Change, service: string, { fault, reason, finding }: Failing): Incident {
  const { state, nowMs } = change;
  const record = editRecord(state, service);
  const known = incidentOf(record, finding?.key);
  if (known) return Object.assign(known, { pages: known.pages || fault === "page" });
  const id = incidentId(service, nowMs);
  const attempts = earlierTries(record, finding?.key, nowMs);
  const incident = {
    id,
    fault,
    reason,
    openedAtMs: nowMs,
    attempts,
    countFrom: 0,
    affected: [],
    pages: fault === "page",
  };
  setIncident(record, finding?.key, incident);
  editCounts(state, service).incidents++;
  change.audit({
    kind: "opened",
    service,
    incident: id,
    text: reason,
    data: { fault, finding: finding?.key },
  });
  return incident;
}

/** The tries that count against a failure: those of its incident, or of the one that it is a relapse of. */
export function earlierTries(record: ServiceRecord, finding: string | undefined, nowMs: number): Attempt[] {
  const incident = incidentOf(record, finding);
  if (incident) return incident.attempts.slice(incident.countFrom);
  const relapse = finding === undefined ? undefined : record.relapses?.[finding];
  return relapse && nowMs < relapse.untilMs ? [...relapse.attempts] : [];
}

/** Lets the ladder start over. The incident itself stays open until the checks pass. */
export function resumeRepairs(incident: Incident): void {
  incident.countFrom = incident.attempts.length;
  incident.gaveUp = undefined;
  incident.standIn = undefined;
  incident.handled = true;
}

export function noteNewRelease({ state, audit }: Change, service: string): void {
  const record = editRecord(state, service);
  record.relapses = undefined;
  for (const incident of incidentsOf(record)) {
    resumeRepairs(incident);
    audit({
      kind: "resumed",
      service,
      incident: incident.id,
      text: "a new release: repairs may start again",
    });
  }
}

/** A person hears again only of tries that followed a new release: a container that is merely replaced is no news. */
export function isNews(incident: Incident | undefined): boolean {
  if (!incident?.told) return true;
  return (
    incident.handled === true &&
    !incident.gaveUp &&
    (incident.attempts.at(-1)?.atMs ?? 0) > (incident.escalatedAtMs ?? 0)
  );
}
