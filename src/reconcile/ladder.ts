import {
  askPerson,
  type Escalation,
  type Plan,
  planRepair,
  type Repair,
  type Situation,
} from "../incident/plan.ts";
import { withHostCommand } from "../incident/service-history.ts";
import type { Action, Outcome } from "../model/action.ts";
import type { Failing } from "../model/diagnosis.ts";
import type { Case } from "./case.ts";
import { findRule, gatherEvidence } from "./experience.ts";
import { finishSwap } from "./swap-completion.ts";
import { prepareSwap } from "./swap-preparation.ts";

/** What a loop adds to the ladder. */
export interface Ladder {
  /** Called after each action that was done, before its result is checked. */
  afterAction?(action: Action): Promise<void>;
  /** Called after each repair, once its result is known. */
  afterRepair?(patient: Case): Promise<void>;
  /** The deploy command, while it may still be run again. */
  redeploy?(): string[] | undefined;
  /** Stop after one repair, which the loop judges in its own way. */
  once?: boolean;
}

/** A target that changes under every fresh look is in somebody else's hands. */
const MOST_DENIALS = 3;

/**
 * The one repair ladder: plan, gate, verify, and again while the service fails. It leaves the
 * latest diagnosis in the case, and returns the escalation if it ran out of things to try.
 */
export async function climb(patient: Case, ladder: Ladder = {}): Promise<Escalation | undefined> {
  const { run } = patient;
  let denials = 0;
  let repairsMade = 0;
  let swapRefusal: string | undefined;
  while (patient.diagnosis.kind === "failing" && !run.signal.aborted && !patient.hold()) {
    const failing = patient.diagnosis;
    const rule = await findRule(patient, failing);
    const plan = planFor(patient, failing, { rule, repairsMade, swapRefusal, redeploy: ladder.redeploy?.() });
    if (plan.kind === "escalate") return plan;
    const repair = plan.kind === "swap" ? await prepareSwap(patient, plan.name) : plan;
    if (repair.kind === "refused") {
      swapRefusal = repair.reason;
      continue;
    }

    const outcome = await carryOut(patient, failing, repair, ladder);
    if (outcome.outcome === "planned") return undefined;
    const denied = outcome.outcome === "denied";
    if (!denied) await gatherEvidence(patient, failing, rule);
    const undone =
      plan.kind === "swap" && !denied ? await finishSwap(patient, outcome) : await recheck(patient, outcome);
    if (!denied) {
      repairsMade++;
      await ladder.afterRepair?.(patient);
    }

    if (ladder.once && !outcome.needsPerson) return undefined;
    if (!ladder.once && (undone || patient.diagnosis.kind !== "failing")) return undone;
    if (outcome.needsPerson) return { ...askPerson(outcome.detail), final: true };
    if (denied && ++denials === MOST_DENIALS) return askPerson(`every repair was denied: ${outcome.detail}`);
  }
  return undefined;
}

export function planFor({ subject, run }: Case, failing: Failing, progress: Partial<Situation> = {}): Plan {
  const { loop, policy, ownIds, store, clock } = run;
  return planRepair({
    loop,
    service: subject.service,
    failing,
    policy,
    ownIds,
    state: store.read(),
    nowMs: clock.nowMs(),
    ...progress,
  });
}

/** Applies one remedy to each container that needs it, one at a time. The outcome is that of the whole. */
export async function carryOut(
  patient: Case,
  failing: Failing,
  repair: Repair,
  ladder: Ladder,
): Promise<Outcome> {
  const { run, subject } = patient;
  const { reason } = repair;
  const planned: Outcome = { outcome: "planned", detail: reason };
  const outcomes: Outcome[] = [];
  patient.repairedFor ??= failing.reason;
  for (const action of repair.actions) {
    if (outcomes.at(-1)?.outcome === "done" && !(await needsNextReplica(patient, failing))) break;
    const paid = outcomes.some(({ outcome }) => outcome !== "denied");
    const pass = async (): Promise<Outcome> =>
      (await run.gate?.pass({ subject, action, failing, reason, paid, memory: patient.memory })) ?? planned;
    run.progress(`${patient.name}: ${reason}`);
    const beganMs = run.clock.nowMs();
    const outcome = await (action.kind === "redeploy" ? run.whileDeploying(pass) : pass());
    outcomes.push(outcome);
    if (outcome.outcome !== "denied")
      patient.memory = withHostCommand(patient.memory, action, beganMs, run.clock.nowMs());
    patient.actions.push({
      action: repair.name,
      outcome: outcome.outcome,
      container: action.container?.name,
      detail: outcome.detail,
    });
    run.progress(`${patient.name}: ${repair.name} ${outcome.outcome}: ${outcome.detail}`);
    if (outcome.uncertain || outcome.needsPerson) return outcome;
    if (outcome.outcome !== "done") continue;
    if ("remedy" in action) patient.giveGrace();
    await ladder.afterAction?.(action);
  }
  const first = (kind: Outcome["outcome"]): Outcome | undefined =>
    outcomes.find(({ outcome }) => outcome === kind);
  return first("done") ?? first("failed") ?? first("denied") ?? planned;
}

async function recheck(patient: Case, { outcome, uncertain }: Outcome): Promise<undefined> {
  await patient.look();
  await (outcome === "done" || uncertain ? patient.awaitVerdict() : patient.confirm());
}

/** A failing URL does not say which replica is at fault, and the others may still be serving. */
async function needsNextReplica(patient: Case, { fault }: Failing): Promise<boolean> {
  if (fault === "degraded") return (await patient.verify()).kind === "healthy";
  if (fault !== "http" && fault !== "page") return true;
  const diagnosis = await patient.verify();
  return diagnosis.kind === "failing" && diagnosis.fault === fault;
}
