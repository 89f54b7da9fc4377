import type { Action, Outcome } from "../model/action.ts";
import type { Failing } from "../model/diagnosis.ts";
import { askPerson, type Escalation, type Plan, planRepair, type Repair } from "../policy/plan.ts";
import type { Case } from "./case.ts";

export interface Ladder {
  /** Called after each action that was done, before its result is checked. */
  afterAction?(action: Action): Promise<void>;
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
  while (patient.diagnosis.kind === "failing" && !run.signal.aborted && !patient.hold()) {
    const failing = patient.diagnosis;
    const plan = planFor(patient, failing);
    if (plan.kind === "escalate") return plan;

    const outcome = await carryOut(patient, failing, plan, ladder);
    if (outcome.outcome === "planned") return undefined;
    if (outcome.outcome === "done" || outcome.uncertain) await patient.verify();
    else await patient.look().then(() => patient.confirm());

    if (patient.diagnosis.kind !== "failing") return undefined;
    if (outcome.needsPerson) return { ...askPerson(outcome.detail), final: true };
    if (outcome.outcome === "denied" && ++denials === MOST_DENIALS) {
      return askPerson(`every repair was denied: ${outcome.detail}`);
    }
  }
  return undefined;
}

export function planFor({ subject, run }: Case, failing: Failing): Plan {
  const { policy, ownIds, ledger, clock } = run;
  return planRepair({
    service: subject.service,
    failing,
    policy,
    ownIds,
    state: ledger.read(),
    nowMs: clock.nowMs(),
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
  const outcomes: Outcome[] = [];
  patient.repairedFor ??= failing.reason;
  for (const action of repair.actions) {
    // A failing URL does not say which replica is at fault, and the others may still be serving.
    if (failing.fault === "http" && outcomes.at(-1)?.outcome === "done" && !(await stillFails(patient)))
      break;
    const paid = outcomes.some(({ outcome }) => outcome !== "denied");
    const outcome = (await run.gate?.pass({
      subject,
      action,
      failing,
      reason,
      paid,
      memory: patient.memory,
    })) ?? {
      outcome: "planned",
      detail: reason,
    };
    outcomes.push(outcome);
    const container = action.container?.name;
    patient.actions.push({
      action: repair.name,
      outcome: outcome.outcome,
      container,
      detail: outcome.detail,
    });
    run.log.info(`${patient.name}: ${repair.name} ${outcome.outcome}: ${outcome.detail}`);
    if (outcome.uncertain || outcome.needsPerson) return outcome;
    if (outcome.outcome !== "done") continue;
    if ("remedy" in action) patient.giveGrace();
    await ladder.afterAction?.(action);
  }
  const first = (kind: Outcome["outcome"]): Outcome | undefined =>
    outcomes.find(({ outcome }) => outcome === kind);
  return first("done") ?? first("failed") ?? first("denied") ?? { outcome: "planned", detail: reason };
}

async function stillFails(patient: Case): Promise<boolean> {
  const diagnosis = await patient.verify();
  return diagnosis.kind === "failing" && diagnosis.fault === "http";
}
