import type { Repair } from "../incident/plan.ts";
import type { SwapAction } from "../model/release.ts";
import type { Condition } from "../model/report.ts";
import { findCandidate } from "../releases/candidate.ts";
import { nobodyHolds, nothingServes, reopensPort } from "../releases/swap-conditions.ts";
import type { Case } from "./case.ts";

/** Judges the conditions of a swap, notes them in the case, and gives the repair or the reason against it. */
export async function prepareSwap(
  patient: Case,
  name: SwapAction,
): Promise<Repair | { kind: "refused"; reason: string }> {
  const { run, subject, assessment, diagnosis } = patient;
  const { verified, plan } = await findCandidate(name, subject.service, assessment, run);
  const conditions: Condition[] = [verified];
  if (name === "emergency") {
    const probes = await Promise.all(subject.service.http.map(run.probe));
    conditions.unshift(
      nothingServes(diagnosis, assessment, probes),
      nobodyHolds(diagnosis, assessment, patient.hold()),
    );
  }
  if (diagnosis.kind === "failing" && diagnosis.closedPort && plan)
    conditions.push(reopensPort(plan.recipes, diagnosis.closedPort));
  patient.conditions = conditions;
  const against = conditions.find(({ holds }) => !holds);
  if (against || !plan)
    return { kind: "refused", reason: `${name} is not possible (${(against ?? verified).reason})` };
  const container = diagnosis.kind === "failing" ? diagnosis.targets[0] : undefined;
  const reason = `${diagnosis.reason}; ${name} to ${plan.swap.release}, its one try`;
  return { kind: "repair", name, reason, actions: [{ kind: "swap", name, container, ...plan }] };
}

/** A dry run shows whether an emergency container could start, even while other remedies come first. */
export async function showConditions(patient: Case): Promise<void> {
  const { run, subject, diagnosis, conditions, standsIn } = patient;
  const action = run.loop === "watch" ? "emergency" : "rollback";
  const allowed = subject.service.allow.some((each) => each.action === action);
  if (
    run.dryRun &&
    allowed &&
    !conditions &&
    !standsIn &&
    (diagnosis.kind === "failing" || diagnosis.kind === "held")
  ) {
    await prepareSwap(patient, action);
  }
}
