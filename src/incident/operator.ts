import type { Incident } from "../model/incident.ts";
import { editRecord, type Pause, recordOf, type State } from "../model/state.ts";
import { formatInstant } from "../model/time.ts";
import { mapIncidents, resumeRepairs } from "./life-cycle.ts";

/** A new pause replaces an earlier one of the same service. */
export function applyPause(state: State, pause: Pause, nowMs: number): void {
  state.pauses = [
    ...state.pauses.filter(({ service, untilMs }) => service !== pause.service && untilMs > nowMs),
    pause,
  ];
}

/** With no service, every pause ends. */
export function applyResume(state: State, service: string | undefined): void {
  state.pauses = state.pauses.filter((pause) => service !== undefined && pause.service !== service);
}

/** Clears the service's budget, its share of the host's, and whatever it waits out. */
export function applyReset(state: State, service: string): void {
  const record = recordOf(state, service);
  for (const atMs of record.repairsAtMs) {
    const index = state.repairsAtMs.indexOf(atMs);
    if (index >= 0) state.repairsAtMs.splice(index, 1);
  }
  state.budgetsLost?.except.push(service);
  editRecord(state, service, { ...resumeRepairs(record, { told: undefined }), repairsAtMs: [] });
}

/** Who is on it, for as long as that holds. */
export function ackText({ ack }: Pick<Incident, "ack">, nowMs: number): string | undefined {
  if (!ack || nowMs >= ack.untilMs) return undefined;
  return `${ack.by} is on it, until ${formatInstant(ack.untilMs)}${ack.note ? `: ${ack.note}` : ""}`;
}

/** Changes every open incident of a service. */
export function amendIncidents(state: State, service: string, patch: Partial<Incident>): void {
  editRecord(
    state,
    service,
    mapIncidents(recordOf(state, service), (incident) => ({ ...incident, ...patch })),
  );
}
