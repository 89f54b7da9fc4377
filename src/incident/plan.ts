import type { Repair } from "../model/action.ts";
import type { Failing } from "../model/diagnosis.ts";
import type { Policy, Service } from "../model/policy.ts";
import { isSwapAction, type SwapAction } from "../model/release.ts";
import type { Stop } from "../model/report.ts";
import type { Rule } from "../model/rule.ts";
import { incidentOf, type ServiceRecord, type State } from "../model/state.ts";
import { listed } from "../model/text.ts";
import { allowlistRefusal, ownershipRefusal } from "./allowlist.ts";
import { budgetRefillMs, budgetRefusal, hostBudgetRefusal } from "./budget.ts";
import { FAULTS } from "./faults.ts";
import { LONGEST_RETRY_MS } from "./journal.ts";
import { countedTries } from "./life-cycle.ts";
import { reorder } from "./rules.ts";
import { isStandIn } from "./selection.ts";

export interface Escalation {
  kind: "escalate";
  stop: Stop;
  reason: string;
  /** heal tries nothing more in this incident, whatever it sees next. */
  final: boolean;
  /** When heal goes on by itself. */
  resumesAtMs?: number;
  /** The service to look at, where that is another one. */
  cause?: string;
  /** What a person should run, where that concerns another container. */
  next?: string;
}

/** One try: the same remedy for each container that needs it. */
export interface Try {
  kind: "repair";
  name: string;
  actions: Repair[];
  reason: string;
  /** It goes on with a try that has been paid for. */
  paid?: boolean;
}

/** A known-good release is next, if its conditions hold. */
export interface SwapTurn {
  kind: "swap";
  name: SwapAction;
  /** Only a budget keeps the other remedies from their tries, which is no reason to run an older release. */
  sameReleaseOnly?: boolean;
}

export type Plan = Try | SwapTurn | Escalation;

export interface Situation {
  service: Service;
  record: ServiceRecord;
  failing: Failing;
  policy: Policy;
  /** For the budgets. */
  state: State;
  ownIds: string[];
  nowMs: number;
  /** The swap that this loop may make. */
  fallback?: SwapAction;
  mostRepairs?: number;
  /** Repairs of this service in this run. */
  repairsMade?: number;
  /** The deploy command, while it may still be run again. */
  redeploy?: string[];
  /** A person has asked for a rollback, whatever the incident has tried. */
  asked?: boolean;
  /** The release has never passed its checks. */
  unproven?: boolean;
  /** Why no known-good release can stand in, once that is known. */
  swapRefusal?: string;
  /** The signed rule for this failure. */
  rule?: Rule;
}

const MOST_TRIES_AT_A_FINDING = 2;

/** The next rung of the ladder, or why there is none. */
export function planRepair(situation: Situation): Plan {
  const { service, failing, ownIds, swapRefusal, unproven } = situation;
  const { mostRepairs = Number.POSITIVE_INFINITY, repairsMade = 0 } = situation;
  const foreign = failing.targets.map((target) => ownershipRefusal(target, ownIds)).find(Boolean);
  if (foreign) return askPerson(foreign);
  if (situation.asked) return swapRefusal ? askPerson(swapRefusal) : { kind: "swap", name: "rollback" };
  const repairsLeft = mostRepairs - repairsMade;
  if (repairsLeft <= 0) {
    const reason = `it has had the ${mostRepairs} repairs that a deploy gets`;
    return { kind: "escalate", stop: "budget-spent", reason, final: true };
  }

  const ordinary = planOrdinary(situation);
  const swap = swapTurn(situation);
  const rank = (name: string): number => service.allow.findIndex(({ action }) => action === name);
  if (ordinary.kind === "repair") {
    const goesFirst = swap && (unproven || repairsLeft === 1 || rank(swap.name) < rank(ordinary.name));
    return goesFirst ? swap : ordinary;
  }
  const isUntried = countedTries(situation.record, undefined, situation.nowMs).length === 0;
  if (swap) return { ...swap, sameReleaseOnly: ordinary.stop === "budget-spent" && isUntried && !unproven };
  if (!swapRefusal) return retriedStart(situation, ordinary);
  const alone = ordinary.stop === "needs-human" && !FAULTS[failing.fault].nothingFits;
  return retriedStart(situation, {
    ...ordinary,
    reason: alone ? swapRefusal : `${ordinary.reason}; ${swapRefusal}`,
  });
}

/** The actions that have been tried against this failure. */
export function triesAgainst(
  record: ServiceRecord,
  { finding, triesFromMs = 0 }: Failing,
  nowMs: number,
): string[] {
  return countedTries(record, finding?.key, nowMs).flatMap(({ action, atMs }) =>
    atMs < triesFromMs ? [] : [action],
  );
}

export function askPerson(reason: string): Escalation {
  return { kind: "escalate", stop: "needs-human", reason, final: false };
}

/** What keeps the engine from starting a container, such as a share that is late after a boot, often ends by itself. */
function retriedStart(situation: Situation, otherwise: Escalation): Try | Escalation {
  const { service, record, failing, nowMs } = situation;
  const retry = record.incident?.retry;
  if (!retry || failing.fault !== "down" || allowlistRefusal(service, "start", nowMs)) return otherwise;
  // A longer wait means that the clock was set back, as it often is just after a boot.
  const isWaiting = nowMs < retry.atMs && retry.atMs - nowMs <= LONGEST_RETRY_MS;
  if (isWaiting) return { ...askPerson("the engine refuses to start it"), resumesAtMs: retry.atMs };
  const reason = `${failing.reason}; start again, at no cost`;
  return { kind: "repair", name: "start", actions: actionsFor("start", situation), reason, paid: true };
}

function planOrdinary(situation: Situation): Try | Escalation {
  const { service, record, failing, policy, state, nowMs, rule } = situation;
  const { finding } = failing;
  const { fits, once, nothingFits } = FAULTS[failing.fault];
  const { gaveUp, retry } = incidentOf(record, finding?.key) ?? {};
  // Having given up on a sick service is no reason to leave it down after a reboot.
  if (gaveUp && !(failing.interrupted && gaveUp.stop === "stalled"))
    return { kind: "escalate", ...gaveUp, final: true };

  const tried = triesAgainst(record, failing, nowMs);
  const triesAt = (name: string): number => tried.filter((each) => each === name).length;
  const fitting = (finding?.try ?? service.allow.map(({ action }) => action)).flatMap((name) => {
    const actions = actionsFor(name, situation);
    return actions[0] && fits.includes(actions[0].kind) ? [{ name, actions }] : [];
  });
  const permitted = fitting.filter(({ name }) => !allowlistRefusal(service, name, nowMs));
  const allowed = permitted.filter(({ name }) => !(failing.absent && name === "restart"));
  const ruled = rule && reorder(allowed, rule.effect);
  const byRule = ruled ? `, by rule ${rule.id}` : "";
  const mostTries = rule?.effect.escalateAfter ?? Number.POSITIVE_INFINITY;
  if (ruled && allowed.length > 0 && (ruled.length === 0 || tried.length >= mostTries))
    return stalled(`more tries would be in vain${byRule}`);

  const attempts = once ? 1 : service.attempts;
  const open = (ruled ?? allowed).filter(
    ({ name }) => triesAt(name) < attempts && !(retry && name === "start"),
  );
  // A finding has two tries in all, so the second goes to another remedy where there is one.
  const next = finding
    ? tried.length < MOST_TRIES_AT_A_FINDING && (open.find(({ name }) => triesAt(name) === 0) ?? open[0])
    : open[0];
  if (next) {
    const refusal = budgetRefusal(service, policy, state, nowMs);
    if (refusal) {
      const resumesAtMs = budgetRefillMs(service, policy, state, nowMs);
      return { kind: "escalate", stop: "budget-spent", reason: refusal, final: false, resumesAtMs };
    }
    const count = finding
      ? `try ${tried.length + 1} of ${MOST_TRIES_AT_A_FINDING}`
      : `try ${triesAt(next.name) + 1} of ${attempts}`;
    const reason = `${failing.reason}; ${next.name}, ${next.name === "redeploy" ? "once" : count}${byRule}`;
    return { kind: "repair", ...next, reason };
  }
  if (allowed.length < permitted.length && triesAt("restart") < attempts)
    return {
      ...askPerson(`${failing.absent} is down, and a proxy that cannot find it may not start again`),
      cause: failing.absent,
    };
  if (allowed.length > 0 || tried.includes("redeploy")) {
    const rest = finding ? "it has had its tries" : "no other allowed remedy fits";
    // A swap whose stand-in has served did cure it, for a time.
    const vain = tried.filter((name) => !(record.incident?.standIn && isSwapAction(name)));
    return stalled(`${listed([...new Set(vain)])} did not cure it, and ${rest}${byRule}`);
  }
  if (failing.unprepared)
    return {
      ...askPerson("only Compose can start it with its inline configs, secrets and hooks"),
      next: "docker compose up -d",
    };
  const refused = fitting[0] && allowlistRefusal(service, fitting[0].name, nowMs);
  return askPerson(refused ?? nothingFits ?? notAllowed(service, failing));
}

/** A swap has one try in an incident, and still gets it after the other remedies or the service's budget are spent. */
function swapTurn({
  service,
  record,
  failing,
  policy,
  state,
  nowMs,
  ...rest
}: Situation): SwapTurn | undefined {
  const name = swapActionFor(failing, record, rest.fallback);
  // A sound container that cannot be reached may be a release that publishes the wrong port.
  const fits = FAULTS[failing.fault].fits.includes("swap") || (name === "rollback" && failing.closedPort);
  if (!name || rest.swapRefusal || !fits || failing.targets.some(isStandIn)) return undefined;
  if (countedTries(record, undefined, nowMs).some(({ action }) => isSwapAction(action))) return undefined;
  if (record.incident?.gaveUp?.stop === "needs-human") return undefined;
  const refusal = allowlistRefusal(service, name, nowMs) ?? hostBudgetRefusal(service, policy, state, nowMs);
  return refusal ? undefined : { kind: "swap", name };
}

export function swapActionFor(
  { fault }: Pick<Failing, "fault">,
  { incident }: ServiceRecord,
  fallback: SwapAction | undefined,
): SwapAction | undefined {
  return fault === "unwanted" ? "rollback" : (incident?.swapOwed ?? fallback);
}

function stalled(reason: string): Escalation {
  return { kind: "escalate", stop: "stalled", reason, final: true };
}

export function actionsFor(
  name: string,
  {
    service,
    failing: { targets, unprepared = [] },
    redeploy,
  }: Pick<Situation, "service" | "failing" | "redeploy">,
): Repair[] {
  if (name === "start" || name === "restart")
    return targets.flatMap((container) =>
      unprepared.includes(container.id) ? [] : [{ kind: name, container }],
    );
  if (name === "redeploy") return redeploy ? [{ kind: name, argv: redeploy, container: targets[0] }] : [];
  const remedy = service.remedies.get(name);
  if (!remedy) return [];
  return remedy.where === "host"
    ? [{ kind: "run", name, remedy, container: targets[0] }]
    : targets.map((container) => ({ kind: "exec", name, remedy, container }));
}

function notAllowed(service: Service, { fault }: Failing): string {
  const [needed] = FAULTS[fault].fits;
  if (service.allow.length === 0) return "it is only watched: the policy allows no repair";
  return needed === "swap"
    ? "no rollback is open to it"
    : `it needs ${needed}, which the policy does not allow`;
}
