import { editRecord, incidentsOf, type Pause, type State } from "../model/state.ts";
import { resumeRepairs } from "./incident.ts";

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

/** Clears the service's budget, and its share of the host's. */
export function applyReset(state: State, service: string): void {
  const record = editRecord(state, service);
  for (const atMs of record.repairsAtMs) {
    const index = state.repairsAtMs.indexOf(atMs);
    if (index >= 0) state.repairsAtMs.splice(index, 1);
  }
  record.repairsAtMs = [];
  state.budgetsLost?.except.push(service);
  record.relapses = undefined;
  for (const incident of incidentsOf(record)) {
    resumeRepairs(incident);
    incident.told = undefined;
  }
}
