import type { Action } from "../model/action.ts";
import type { Failing, Fault } from "../model/diagnosis.ts";
import type { Policy, Service } from "../model/policy.ts";
import type { SwapAction } from "../model/release.ts";
import { isSwapAction } from "../model/release.ts";
import type { LoopName, Stop } from "../model/report.ts";
import type { Rule } from "../model/rule.ts";
import { incidentOf, recordOf, type State } from "../model/state.ts";
import { listed } from "../model/text.ts";
import { allowlistRefusal, ownershipRefusal } from "./allowlist.ts";
import { budgetRefusal, hostBudgetRefusal } from "./budget.ts";
import { earlierTries } from "./incident.ts";
import { reorder } from "./rules.ts";
import { isStandIn } from "./selection.ts";

export interface Escalation {
  kind: "escalate";
  stop: Stop;
  reason: string;
  /** heal tries nothing more in this incident, whatever it sees next. */
  final: boolean;
}

/** One repair: the same remedy for each container that needs it. */
export interface Repair {
  kind: "repair";
  name: string;
  actions: Action[];
  reason: string;
}

/** A known-good release is next, if its conditions hold. */
export interface SwapTurn {
  kind: "swap";
  name: SwapAction;
}

export type Plan = Repair | SwapTurn | Escalation;

export interface Situation {
  loop: LoopName;
  service: Service;
  failing: Failing;
  policy: Policy;
  state: State;
  ownIds: string[];
  nowMs: number;
  /** Repairs of this service in this run. */
  repairsMade?: number;
  /** The deploy command, while it may still be run again. */
  redeploy?: string[];
  /** Why no known-good release can stand in, once that is known. */
  swapRefusal?: string;
  /** The signed rule for this failure. */
  rule?: Rule;
}

/** No setting raises this. */
const MOST_DEPLOY_REPAIRS = 3;
const MOST_TRIES_AT_A_FINDING = 2;

const SWAP_OF: Partial<Record<LoopName, SwapAction>> = { watch: "emergency", "post-deploy": "rollback" };

/** A restart in a crash loop would only reset Docker's back-off, and `exec` needs a container that runs. */
const FITS: Record<Fault, Action["kind"][]> = {
  down: ["start", "run", "redeploy", "swap"],
  missing: ["run", "redeploy", "swap"],
  "crash-loop": ["run", "redeploy", "swap"],
  unhealthy: ["restart", "exec", "run", "redeploy", "swap"],
  http: ["restart", "exec", "run", "redeploy", "swap"],
  page: ["restart", "exec", "run", "redeploy", "swap"],
  degraded: ["restart", "exec", "run"],
  "network-cut": ["restart"],
  path: [],
  ambiguous: [],
};

const NOTHING_FITS: Partial<Record<Fault, string>> = {
  path: "the fault lies between the URL and the container, so a repair of the container would not help",
  ambiguous: "a repair might undo what a person wanted",
  "crash-loop": "Docker is already restarting it, and another restart would only reset its back-off",
  missing: "there is no container to start",
};

/** The next rung of the ladder, or why there is none. */
export function planRepair(situation: Situation): Plan {
  const { loop, service, failing, ownIds, repairsMade = 0, swapRefusal } = situation;
  const foreign = failing.targets.map((target) => ownershipRefusal(target, ownIds)).find(Boolean);
  if (foreign) return askPerson(foreign);

  const repairsLeft = loop === "post-deploy" ? MOST_DEPLOY_REPAIRS - repairsMade : Number.POSITIVE_INFINITY;
  const ordinary =
    repairsLeft > 0
      ? planOrdinary(situation)
      : spent(`it has had the ${MOST_DEPLOY_REPAIRS} repairs that a deploy gets`);
  const swap = repairsLeft > 0 ? swapTurn(situation) : undefined;
  const rank = (name: string): number => service.allow.findIndex(({ action }) => action === name);
  if (swap && (ordinary.kind === "escalate" || repairsLeft === 1 || rank(swap.name) < rank(ordinary.name)))
    return swap;
  if (ordinary.kind === "repair" || !swapRefusal) return ordinary;
  const alone = ordinary.stop === "needs-human" && !NOTHING_FITS[failing.fault];
  return { ...ordinary, reason: alone ? swapRefusal : `${ordinary.reason}; ${swapRefusal}` };
}

export function askPerson(reason: string): Escalation {
  return { kind: "escalate", stop: "needs-human", reason, final: false };
}

function planOrdinary(situation: Situation): Repair | Escalation {
  const { service, failing, policy, state, nowMs, rule } = situation;
  const { finding } = failing;
  const record = recordOf(state, service.name);
  const gaveUp = incidentOf(record, finding?.key)?.gaveUp;
  // Having given up on a sick service is no reason to leave it down after a reboot.
  if (gaveUp && !(failing.interrupted && gaveUp.stop === "stalled"))
    return { kind: "escalate", ...gaveUp, final: true };

  const tried = earlierTries(record, finding?.key, nowMs).map(({ action }) => action);
  const triesAt = (name: string): number => tried.filter((each) => each === name).length;
  const fitting = (finding?.try ?? service.allow.map(({ action }) => action)).flatMap((name) => {
    const actions = actionsFor(name, situation);
    return actions[0] && FITS[failing.fault]?.includes(actions[0].kind) ? [{ name, actions }] : [];
  });
  const allowed = fitting.filter(({ name }) => !allowlistRefusal(service, name, nowMs));
  const ruled = rule && reorder(allowed, rule.effect);
  const byRule = ruled ? `, by rule ${rule.id}` : "";
  if (
    ruled &&
    allowed.length > 0 &&
    (ruled.length === 0 || tried.length >= (rule.effect.escalateAfter ?? Number.POSITIVE_INFINITY))
  ) {
    return { kind: "escalate", stop: "stalled", reason: `more tries would be in vain${byRule}`, final: true };
  }
  const open = (ruled ?? allowed).filter(({ name }) => triesAt(name) < service.attempts);
  // A finding has two tries in all, so the second goes to another remedy where there is one.
  const next = finding
    ? tried.length < MOST_TRIES_AT_A_FINDING && (open.find(({ name }) => triesAt(name) === 0) ?? open[0])
    : open[0];
  if (next) {
    const refusal = budgetRefusal(service, policy, state, nowMs);
    if (refusal) return spent(refusal);
    const count = finding
      ? `try ${tried.length + 1} of ${MOST_TRIES_AT_A_FINDING}`
      : `try ${triesAt(next.name) + 1} of ${service.attempts}`;
    return {
      kind: "repair",
      ...next,
      reason: `${failing.reason}; ${next.name}, ${next.name === "redeploy" ? "once" : count}${byRule}`,
    };
  }
  if (allowed.length > 0 || tried.includes("redeploy")) {
    const reason = `${listed([...new Set(tried)])} did not cure it, and ${finding ? "it has had its tries" : "no other allowed remedy fits"}${byRule}`;
    return { kind: "escalate", stop: "stalled", reason, final: true };
  }
  const refused = fitting[0] && allowlistRefusal(service, fitting[0].name, nowMs);
  return askPerson(refused ?? NOTHING_FITS[failing.fault] ?? notAllowed(service, failing));
}

/** A swap has one try in an incident, and still gets it after the other remedies or the service's budget are spent. */
function swapTurn({
  loop,
  service,
  failing,
  policy,
  state,
  nowMs,
  swapRefusal,
}: Situation): SwapTurn | undefined {
  const name = SWAP_OF[loop];
  const record = recordOf(state, service.name);
  // A sound container that cannot be reached may be a release that publishes the wrong port.
  const fits =
    FITS[failing.fault].includes("swap") || (name === "rollback" && failing.closedPort !== undefined);
  if (!name || swapRefusal || !fits || failing.targets.some(isStandIn)) return undefined;
  if (earlierTries(record, undefined, nowMs).some(({ action }) => isSwapAction(action))) return undefined;
  if (record.incident?.gaveUp?.stop === "needs-human") return undefined;
  const refusal = allowlistRefusal(service, name, nowMs) ?? hostBudgetRefusal(service, policy, state, nowMs);
  return refusal ? undefined : { kind: "swap", name };
}

function spent(reason: string): Escalation {
  return { kind: "escalate", stop: "budget-spent", reason, final: true };
}

function actionsFor(name: string, { service, failing: { targets }, redeploy }: Situation): Action[] {
  if (name === "start" || name === "restart") return targets.map((container) => ({ kind: name, container }));
  if (name === "redeploy") return redeploy ? [{ kind: name, argv: redeploy, container: targets[0] }] : [];
  const remedy = service.remedies.get(name);
  if (!remedy) return [];
  return remedy.where === "host"
    ? [{ kind: "run", name, remedy, container: targets[0] }]
    : targets.map((container) => ({ kind: "exec", name, remedy, container }));
}

function notAllowed(service: Service, { fault }: Failing): string {
  return service.allow.length === 0
    ? "it is only watched: the policy allows no repair"
    : `it needs ${FITS[fault][0]}, which the policy does not allow`;
}
