import type { Policy, Service } from "../model/policy.ts";
import { recordOf, type State } from "../model/state.ts";
import { counted } from "../model/text.ts";
import { formatInstant, HOUR } from "../model/time.ts";

/** Repairs that lie in the future count too: a clock set back must not refill a budget. */
export function withinHour(repairsAtMs: number[], nowMs: number): number[] {
  return repairsAtMs.filter((atMs) => nowMs - atMs < HOUR);
}

export function repairsLeft(service: Pick<Service, "name" | "perHour">, state: State, nowMs: number): number {
  return Math.max(0, service.perHour - withinHour(recordOf(state, service.name).repairsAtMs, nowMs).length);
}

/** Why no repair of this service may be made now, if a budget forbids it. */
export function budgetRefusal(
  service: Service,
  policy: Policy,
  state: State,
  nowMs: number,
): string | undefined {
  const lost = state.budgetsLost;
  if (lost && nowMs < lost.untilMs && !lost.except.includes(service.name)) {
    return `the record of recent repairs was lost, so budgets count as spent until ${formatInstant(lost.untilMs)}`;
  }
  if (withinHour(state.repairsAtMs, nowMs).length >= policy.limits.perHour) {
    return `the host's budget of ${counted(policy.limits.perHour, "repair")} an hour is spent`;
  }
  if (repairsLeft(service, state, nowMs) === 0) {
    return `its budget of ${counted(service.perHour, "repair")} an hour is spent`;
  }
  return undefined;
}
