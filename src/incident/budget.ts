import type { Policy, Service } from "../model/policy.ts";
import { isSwapAction } from "../model/release.ts";
import { editRecord, recordOf, type State } from "../model/state.ts";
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
  const own =
    repairsLeft(service, state, nowMs) === 0
      ? `its budget of ${counted(service.perHour, "repair")} an hour is spent`
      : undefined;
  return hostBudgetRefusal(service, policy, state, nowMs) ?? own;
}

export function hostBudgetRefusal(
  { name }: Service,
  { limits }: Policy,
  state: State,
  nowMs: number,
): string | undefined {
  const lost = state.budgetsLost;
  if (lost && nowMs < lost.untilMs && !lost.except.includes(name)) {
    return `the record of recent repairs was lost, so budgets count as spent until ${formatInstant(lost.untilMs)}`;
  }
  const isSpent = withinHour(state.repairsAtMs, nowMs).length >= limits.perHour;
  return isSpent ? `the host's budget of ${counted(limits.perHour, "repair")} an hour is spent` : undefined;
}

/** When the budgets allow the next repair of this service. */
export function budgetRefillMs(service: Service, { limits }: Policy, state: State, nowMs: number): number {
  const refillMs = (repairsAtMs: number[], perHour: number): number =>
    (withinHour(repairsAtMs, nowMs).sort((a, b) => b - a)[perHour - 1] ?? 0) + HOUR;
  const lost = state.budgetsLost;
  return Math.max(
    refillMs(recordOf(state, service.name).repairsAtMs, service.perHour),
    refillMs(state.repairsAtMs, limits.perHour),
    lost && !lost.except.includes(service.name) ? lost.untilMs : 0,
  );
}

/** A swap counts against the host's budget alone. */
export function charge(state: State, service: string, action: string, atMs: number, nowMs: number): void {
  const payers = isSwapAction(action) ? [state] : [state, editRecord(state, service)];
  for (const payer of payers) payer.repairsAtMs = withinHour([...payer.repairsAtMs, atMs], nowMs);
}
