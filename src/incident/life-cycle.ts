import type { AuditRecord } from "../model/audit.ts";
import type { Incident } from "../model/incident.ts";
import type { Draft } from "../model/message.ts";
import type { Lesson } from "../model/rule.ts";
import { incidentOf, type ServiceRecord, withIncident } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import { lessonOf } from "./lessons.ts";

const RELAPSE_MS = 10 * MINUTE;

/** A record on its way to being saved, with the audit entries and messages that go into the same write. */
export interface Update {
  /** Unset for the host and heal itself. */
  service?: string;
  /** Names a finding or a trouble. Unset: the incident of the service's own checks. */
  key?: string;
  nowMs: number;
  record: ServiceRecord;
  audit: AuditRecord[];
  messages: Draft[];
  lesson?: Lesson;
  /** The signed rule that steered the incident has cured it, or has not. */
  ruleVerdict?: { id: string; incident: string; cured: boolean };
}

/** Readable, and stable for as long as the incident lasts. */
export function incidentId(about: string, nowMs: number): string {
  return `${about}-${Math.floor(nowMs).toString(36)}`;
}

export function incidentIn({ record, key }: Update): Incident | undefined {
  return incidentOf(record, key);
}

export function withRecord<U extends Update>(update: U, patch: Partial<ServiceRecord>): U {
  return { ...update, record: { ...update.record, ...patch } };
}

export function withHistory<U extends Update>(update: U, patch: Partial<ServiceRecord["memory"]>): U {
  return withRecord(update, { memory: { ...update.record.memory, ...patch } });
}

/** Changes the incident, if one is open. */
export function amend<U extends Update>(update: U, patch: Partial<Incident>): U {
  const incident = incidentIn(update);
  return incident
    ? { ...update, record: withIncident(update.record, update.key, { ...incident, ...patch }) }
    : update;
}

export function audited<U extends Update>(update: U, entry: AuditRecord): U {
  const about = { service: update.service, incident: incidentIn(update)?.id };
  return { ...update, audit: [...update.audit, { ...about, ...entry }] };
}

export interface Symptom extends Pick<Incident, "fault" | "reason"> {
  sinceMs?: number;
  /** The image that fails. Another image's failure is no relapse. */
  imageId?: string;
}

/** When the present failure was found. Unset while the service serves: between two flaps, or on a stand-in. */
export function failedAtMs(incident: Incident | undefined): number | undefined {
  if (!incident || incident.soundSinceMs || incident.standInSinceMs !== undefined) return undefined;
  return incident.failedAgainAtMs ?? incident.openedAtMs;
}

/** Opens an incident, reopens one that was resolved a moment ago, or brings the open one up to date. */
export function openIncident<U extends Update>(update: U, { fault, reason, sinceMs, imageId }: Symptom): U {
  const { service, key, record, nowMs } = update;
  const known = incidentIn(update);
  const pages = known?.pages || fault === "page";
  // Until now the incident was only about which release runs, so an outage begins here.
  const hasServed = known?.fault === "unwanted" || known?.standInSinceMs !== undefined;
  const begins = hasServed &&
    fault !== "unwanted" && { downSinceMs: sinceMs ?? nowMs, standInSinceMs: undefined };
  if (known) {
    const again = failedAtMs(known) === undefined && { failedAgainAtMs: nowMs };
    return amend(update, {
      state: "open",
      fault,
      reason,
      pages,
      soundSinceMs: undefined,
      ...begins,
      ...again,
    });
  }

  const resolved = record.resolved?.[key ?? ""];
  const relapsed =
    resolved && Math.abs(nowMs - resolved.atMs) < RELAPSE_MS && (resolved.imageId ?? imageId) === imageId;
  const incident: Incident = {
    id: relapsed ? resolved.id : incidentId(service ?? `heal-${key}`, nowMs),
    state: "open",
    fault,
    reason,
    openedAtMs: nowMs,
    downSinceMs: sinceMs,
    attempts: countedTries(record, key, nowMs),
    countFrom: 0,
    affected: [],
    pages,
    relapsed,
  };
  const opened = count({ ...update, record: withIncident(record, key, incident) }, "incidents");
  // A trouble of the host is escalated as it opens, so one entry tells of both.
  return service ? audited(opened, { kind: "opened", text: reason, data: { fault, finding: key } }) : opened;
}

/** Tells a person, under the open incident's id. */
export function tell<U extends Update>(update: U, event: Draft["event"], text: string, routine?: boolean): U {
  const { service, nowMs } = update;
  const incident = incidentIn(update)?.id ?? incidentId(service ?? "heal-notice", nowMs);
  const told = {
    ...update,
    messages: [...update.messages, { event, incident, service: service ?? null, text, routine }],
  };
  if (event === "notice") return audited(told, { kind: "notice", incident, text });
  return event === "escalated" ? count(amend(told, { escalatedAtMs: nowMs }), "escalations") : told;
}

/** An incident that has relapsed closes only after ten sound minutes. */
export function mustStaySound(
  { relapsed, escalatedAtMs, handled }: Incident,
  soundSinceMs: number,
  nowMs: number,
): boolean {
  return !!relapsed && !!escalatedAtMs && !handled && nowMs - soundSinceMs < RELAPSE_MS;
}

/** `curedBy` is the action that plausibly cured it. */
export function closeIncident<U extends Update>(update: U, text: string, curedBy?: string): U {
  const { service, key, record, nowMs } = update;
  const incident = incidentIn(update);
  if (!incident) return update;
  const { id, escalatedAtMs, attempts, affected, toldImage: imageId } = incident;
  const lesson = service ? lessonOf(service, key ?? incident.fault, incident, curedBy, nowMs) : undefined;
  const data = { escalated: !!escalatedAtMs, finding: key, lesson };
  const routine = !escalatedAtMs && attempts.length <= 1 && affected.length === 0;
  const closed = tell(
    audited(judgeRule(update, lesson?.curedBy), { kind: "closed", text, data }),
    escalatedAtMs ? "resolved" : "healed",
    text,
    routine,
  );
  // What a person or a deploy has mended does not flap.
  const mayRelapse = escalatedAtMs && !incident.handled;
  const resolved = mayRelapse
    ? { ...record.resolved, [key ?? ""]: { id, atMs: nowMs, imageId } }
    : record.resolved;
  return { ...closed, lesson, record: { ...withIncident(closed.record, key, undefined), resolved } };
}

/** Counts an incident for or against the rule that steered it, once. */
export function judgeRule<U extends Update>(update: U, curedBy: string | undefined): U {
  const { id: incident = "", rule, attempts = [] } = incidentIn(update) ?? {};
  if (!rule?.first || rule.judged || !attempts.some(({ action }) => action === rule.first)) return update;
  const ruleVerdict = { id: rule.id, incident, cured: curedBy === rule.first };
  return { ...amend(update, { rule: { ...rule, judged: true } }), ruleVerdict };
}

/** The tries that count against a failure: those of its incident, or of the finding that it is a return of. */
export function countedTries(
  record: ServiceRecord,
  key: string | undefined,
  nowMs: number,
): Incident["attempts"] {
  const incident = incidentOf(record, key);
  if (incident) return incident.attempts.slice(incident.countFrom);
  const relapse = key === undefined ? undefined : record.relapses?.[key];
  return relapse && nowMs < relapse.untilMs ? relapse.attempts : [];
}

/** Lets the ladder start over. The incident itself stays open until the checks pass. */
export function withFreshTries(incident: Incident): Incident {
  return { ...incident, countFrom: incident.attempts.length, gaveUp: undefined, retry: undefined };
}

/** A person or a deploy has stepped in, so every incident of the service gets its tries back. */
export function resumeRepairs(record: ServiceRecord, patch: Partial<Incident> = {}): ServiceRecord {
  const resume = (incident: Incident): Incident => ({
    ...withFreshTries(incident),
    state: incident.state === "acting" ? "acting" : "open",
    releaseFrom: incident.attempts.length,
    standIn: undefined,
    handled: true,
    ...patch,
  });
  return { ...mapIncidents(record, resume), relapses: undefined, resolved: undefined };
}

export function mapIncidents(record: ServiceRecord, edit: (incident: Incident) => Incident): ServiceRecord {
  const { incident, findings } = record;
  return {
    ...record,
    incident: incident && edit(incident),
    findings:
      findings && Object.fromEntries(Object.entries(findings).map(([key, each]) => [key, edit(each)])),
  };
}

function count<U extends Update>(update: U, what: "incidents" | "escalations"): U {
  const { counts = { incidents: 0, escalations: 0, repairs: [] } } = update.record;
  return withRecord(update, { counts: { ...counts, [what]: counts[what] + 1 } });
}
