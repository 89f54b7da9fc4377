import { editCounts } from "../incident/counts.ts";
import { openIncident } from "../incident/incident.ts";
import { isStandIn, isUp, leftoversOf } from "../incident/selection.ts";
import type { Failing } from "../model/diagnosis.ts";
import { EXPIRES, VOLUMES_OF } from "../model/labels.ts";
import { isSwapAction } from "../model/release.ts";
import { editRecord } from "../model/state.ts";
import { standInText } from "../notify/wording.ts";
import type { Case } from "./case.ts";

/** Tells a person that a stand-in serves, and once more when it expires. It is never taken down for that. */
export function announceStandIn(patient: Case): void {
  const { run, name: service, assessment } = patient;
  const expiresAtMs = Date.parse(assessment.containers.find(isStandIn)?.labels[EXPIRES] ?? "");
  const said = patient.record.incident?.standIn;
  const standIn = said && run.clock.nowMs() >= expiresAtMs ? "expired" : (said ?? "told");
  if (standIn === said) return;
  run.store.change((change) => {
    const unexplained: Failing = {
      kind: "failing",
      fault: "down",
      reason: "a known-good release stands in",
      targets: [],
    };
    const incident = openIncident(change, service, unexplained);
    const { release = "a known-good release", notes } = run.releaseStore.swap(service) ?? {};
    const text = standInText({
      service,
      incident,
      release,
      notes,
      expiresAtMs,
      expired: standIn === "expired",
    });
    Object.assign(incident, { standIn, escalatedAtMs: change.nowMs, told: undefined, gaveUp: undefined });
    incident.standInUntilMs = expiresAtMs || undefined;
    editCounts(change.state, service).escalations++;
    // The stand-in may be started and restarted like any container, but the swap stays used.
    const swapped = incident.attempts.findLastIndex(({ action }) => isSwapAction(action));
    incident.countFrom = Math.max(incident.countFrom, swapped);
    editRecord(change.state, service).memory = patient.memory;
    change.audit({ kind: "escalated", loop: run.loop, service, incident: incident.id, text });
    run.notifier.tell(change, { event: "escalated", incident: incident.id, service, text });
  });
}

/** Once what was deployed in the stand-in's place has passed. */
export async function clearLeftovers({ run, name, subject, assessment, found }: Case): Promise<void> {
  const { listed } = assessment.snapshot;
  const leftovers = [
    ...leftoversOf(subject.service.selector, listed),
    ...listed.filter(({ labels }) => labels[VOLUMES_OF] === name),
  ].filter((each) => !isUp(each));
  const swap = leftovers.length > 0 || found.incident ? run.releaseStore.swap(name) : undefined;
  if (!swap && leftovers.length === 0) return;
  await run.gate?.chore(
    name,
    { kind: "clear-leftovers", leftovers, withJournal: true },
    "a deploy has taken the stand-in's place",
  );
}
