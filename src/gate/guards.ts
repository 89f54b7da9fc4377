import { allowlistRefusal, ownershipRefusal } from "../incident/allowlist.ts";
import { budgetRefusal, hostBudgetRefusal } from "../incident/budget.ts";
import { holdOn, holdOnContainers } from "../incident/holds.ts";
import { pruneRefusal } from "../incident/prune.ts";
import { type Action, actionName, targetOf } from "../model/action.ts";
import type { Policy, Service } from "../model/policy.ts";
import type { State } from "../model/state.ts";

export interface GuardFacts {
  action: Action;
  /** Unset for an action on the host. */
  name?: string;
  /** Set for a repair or a trial. */
  service?: Service;
  paid?: boolean;
  policy: Policy;
  state: State;
  ownIds: string[];
  /** The run is ending, or its policy has been replaced. */
  isEnding: boolean;
  /** Whether some run is changing a service now. */
  anyClaim(): boolean;
  nowMs: number;
}

/** Gives the reason against an action, if it has one. */
export type Guard = (facts: GuardFacts) => string | undefined;

export const notEnding: Guard = ({ isEnding }) => (isEnding ? "the run is ending" : undefined);

export const allowed: Guard = ({ service, action, nowMs }) =>
  service ? allowlistRefusal(service, actionName(action), nowMs) : "no service's allowlist covers it";

export const notForeign: Guard = ({ action, ownIds }) => {
  const container = targetOf(action);
  return container && ownershipRefusal(container, ownIds);
};

export const notHeld: Guard = ({ name, action, policy, state, nowMs }) => {
  const target = targetOf(action);
  return holdOn(name, policy, state, nowMs) ?? holdOnContainers(target ? [target] : [], policy, state, nowMs);
};

export const withinBudgets: Guard = ({ service, paid, policy, state, nowMs }) =>
  service && !paid ? budgetRefusal(service, policy, state, nowMs) : undefined;

export const withinHostBudget: Guard = ({ service, policy, state, nowMs }) =>
  service && hostBudgetRefusal(service, policy, state, nowMs);

/** A deploy's image has no container yet, and a swap's may have none. */
export const mayPrune: Guard = ({ policy, state, nowMs, anyClaim }) =>
  pruneRefusal(policy, state, nowMs) ?? (anyClaim() ? "a deploy or a repair is under way" : undefined);
