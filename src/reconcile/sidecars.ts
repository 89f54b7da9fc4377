import { sharesNetworkOf } from "../incident/selection.ts";
import type { Action } from "../model/action.ts";
import { strandedText } from "../notify/wording.ts";
import type { Case } from "./case.ts";
import { carryOut, planFor } from "./ladder.ts";
import { notice } from "./troubles.ts";
import type { Ward } from "./ward.ts";

/**
 * Restarts the containers that share the network of one that heal has just started. This cannot
 * wait for their own turn, since the owner's checks may go through them.
 */
export async function reconnectSidecars(patient: Case, action: Action, ward: Ward): Promise<void> {
  if (action.kind !== "start" && action.kind !== "restart") return;
  const { run, assessment } = patient;
  const owner = action.container;
  if (!assessment.snapshot.listed.some((each) => sharesNetworkOf(each, owner))) return;
  const { listed } = await run.reader.snapshot(() => []);
  const sidecars = listed.filter((each) => each.status === "running" && sharesNetworkOf(each, owner));
  const caseOf = (id: string): Case | undefined =>
    ward.patients.find((other) => other.assessment.containers.some((each) => each.id === id));

  // One that is watched but may not be restarted escalates by itself.
  for (const sidecar of new Set(sidecars.flatMap(({ id }) => caseOf(id) ?? []))) {
    const diagnosis = await sidecar.look();
    if (diagnosis.kind !== "failing" || diagnosis.fault !== "network-cut" || sidecar.hold()) continue;
    const plan = planFor(sidecar, diagnosis);
    if (plan.kind === "repair") await carryOut(sidecar, diagnosis, plan, {});
  }

  const stranded = sidecars.filter((each) => !ward.isWatched(each)).map(({ name }) => name);
  const isFirstStart =
    patient.actions.filter(
      ({ action, outcome, container }) =>
        outcome === "done" && container === owner.name && /^(re)?start$/.test(action),
    ).length === 1;
  if (stranded.length > 0 && isFirstStart) {
    run.store.change((change) => notice(run, change, strandedText(owner.name, stranded), patient.name));
  }
}
