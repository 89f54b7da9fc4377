import { type Counts, editRecord, type State } from "../model/state.ts";

/** A service's totals, made part of the state so that they can be raised. */
export function editCounts(state: State, service: string): Counts {
  const record = editRecord(state, service);
  record.counts ??= { incidents: 0, escalations: 0, repairs: [] };
  return record.counts;
}

export function countRepair(state: State, service: string, action: string, outcome: string): void {
  const { repairs } = editCounts(state, service);
  const known = repairs.find((each) => each.action === action && each.outcome === outcome);
  if (known) known.count++;
  else repairs.push({ action, outcome, count: 1 });
}
