import type { AuditEntry } from "../model/audit.ts";
import type { ContainerHistory, Fault } from "../model/diagnosis.ts";
import { type Incident, isHourlyBudget } from "../model/incident.ts";
import type { RuleStanding } from "../model/rule.ts";
import {
  editRecord,
  emptyState,
  incidentsOf,
  recordOf,
  type ServiceRecord,
  type State,
  withIncident,
} from "../model/state.ts";
import { charge } from "./budget.ts";
import { mapIncidents, resumeRepairs } from "./life-cycle.ts";
import { amendIncidents, applyPause, applyReset, applyResume } from "./operator.ts";

/** What the audit log knows of a lost state: budgets, open incidents, pauses and operators' stops. */
export function rebuildState(entries: Iterable<AuditEntry>, nowMs: number): State {
  const state = emptyState();
  for (const entry of entries) {
    const { service, action = "", data = {} } = entry;
    if (entry.kind === "pause") applyPause(state, { service, untilMs: Number(data.untilMs) }, nowMs);
    else if (entry.kind === "resume") applyResume(state, service);
    else if (entry.kind === "rule" && data.standing)
      state.rules[String(data.id)] = data.standing as RuleStanding;
    else if (!service) replayTrouble(state, entry);
    else if (entry.kind === "reset") applyReset(state, service);
    else if (data.ack) amendIncidents(state, service, { ack: data.ack as Incident["ack"] });
    else {
      editRecord(state, service, replay(recordOf(state, service), entry));
      if (entry.kind === "intent" && data.charged)
        charge(state, service, action, Date.parse(entry.at), nowMs);
    }
  }
  return state;
}

function replay(record: ServiceRecord, entry: AuditEntry): ServiceRecord {
  const { data = {} } = entry;
  const atMs = Date.parse(entry.at);
  const finding = data.finding as string | undefined;
  const amended = (patch: (incident: Incident) => Partial<Incident>): ServiceRecord =>
    mapIncidents(record, (each) => (each.id === entry.incident ? { ...each, ...patch(each) } : each));
  switch (entry.kind) {
    case "opened":
      return withIncident(record, finding, opened(entry, data.fault as Fault));
    case "intent":
      return data.charged
        ? amended(({ attempts }) => ({ attempts: [...attempts, { action: String(entry.action), atMs }] }))
        : record;
    case "escalated": {
      const gaveUp = data.gaveUp as Incident["gaveUp"];
      const stop = isHourlyBudget(gaveUp)
        ? ({ state: "waiting" } as const)
        : ({ state: "escalated", gaveUp } as const);
      return amended(() => ({ ...stop, escalatedAtMs: atMs, told: data.why as string }));
    }
    case "resumed":
      if (data.budgetFromMs)
        return { ...record, repairsAtMs: record.repairsAtMs.filter((ms) => ms >= Number(data.budgetFromMs)) };
      return incidentsOf(record).some(({ id }) => id === entry.incident) ? resumeRepairs(record) : record;
    case "closed":
      return withIncident(record, finding, undefined);
    case "verdict": {
      const sightings = { ...record.memory.sightings, [String(data.id)]: data.sighting as ContainerHistory };
      return { ...record, memory: { ...record.memory, sightings } };
    }
    default:
      return record;
  }
}

/** A trouble's id holds its kind. */
function replayTrouble({ troubles }: State, entry: AuditEntry): void {
  const [, kind] = /^heal-(.+)-[0-9a-z]+$/.exec(entry.incident ?? "") ?? [];
  if (!kind) return;
  if (entry.kind === "closed") delete troubles[kind];
  if (entry.kind === "escalated")
    troubles[kind] = { ...opened(entry, "host"), state: "escalated", escalatedAtMs: Date.parse(entry.at) };
}

function opened({ incident, text, at }: AuditEntry, fault: Incident["fault"]): Incident {
  const begun = { id: String(incident), fault, reason: text, openedAtMs: Date.parse(at) };
  return { ...begun, state: "open", attempts: [], countFrom: 0, affected: [], pages: fault === "page" };
}
