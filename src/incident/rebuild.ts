import type { AuditEntry } from "../model/audit.ts";
import type { ContainerHistory, Fault } from "../model/diagnosis.ts";
import type { RuleStanding } from "../model/rule.ts";
import {
  editRecord,
  emptyState,
  type Incident,
  incidentsOf,
  type State,
  setIncident,
} from "../model/state.ts";
import { charge } from "./budget.ts";
import { resumeRepairs } from "./incident.ts";
import { applyPause, applyReset, applyResume } from "./operator.ts";

/** What the audit log knows of a lost state: budgets, open incidents, pauses and operators' stops. */
export function rebuildState(entries: Iterable<AuditEntry>, nowMs: number): State {
  const state = emptyState();
  for (const entry of entries) {
    const atMs = Date.parse(entry.at);
    const { service, data = {} } = entry;
    if (entry.kind === "pause") applyPause(state, { service, untilMs: Number(data.untilMs) }, nowMs);
    else if (entry.kind === "resume") applyResume(state, service);
    else if (entry.kind === "rule" && data.standing)
      state.rules[String(data.id)] = data.standing as RuleStanding;
    else if (service) replay(state, service, entry, atMs, nowMs);
  }
  return state;
}

function replay(state: State, service: string, entry: AuditEntry, atMs: number, nowMs: number): void {
  const record = editRecord(state, service);
  const incident = incidentsOf(record).find(({ id }) => id === entry.incident);
  const { data = {} } = entry;
  switch (entry.kind) {
    case "opened":
      setIncident(record, data.finding as string | undefined, {
        id: String(entry.incident),
        fault: data.fault as Fault,
        reason: entry.text,
        openedAtMs: atMs,
        attempts: [],
        countFrom: 0,
        affected: [],
        pages: data.fault === "page",
      });
      break;
    case "intent":
      if (!data.charged) break;
      incident?.attempts.push({ action: String(entry.action), atMs });
      charge(state, service, String(entry.action), atMs, nowMs);
      break;
    case "escalated":
      if (incident)
        Object.assign(incident, {
          escalatedAtMs: atMs,
          told: data.why,
          gaveUp: data.gaveUp as Incident["gaveUp"],
        });
      break;
    case "resumed":
      if (incident) resumeRepairs(incident);
      break;
    case "closed":
      setIncident(record, data.finding as string | undefined, undefined);
      break;
    case "reset":
      applyReset(state, service);
      break;
    case "verdict":
      record.memory.sightings = {
        ...record.memory.sightings,
        [String(data.id)]: data.sighting as ContainerHistory,
      };
      break;
  }
}
