import type { Action } from "../model/action.ts";
import type { Container } from "../model/container.ts";
import type { ServiceHistory } from "../model/diagnosis.ts";
import type { ServiceRecord } from "../model/state.ts";
import { type Change, editRecord, incidentsOf } from "../model/state.ts";
import { withDeploy } from "./removal.ts";
import { isStandIn } from "./selection.ts";

/** Saves what a look saw. A new verdict on why a container is down goes into the audit log too. */
export function remember(change: Change, service: string, memory: ServiceHistory): void {
  const record = editRecord(change.state, service);
  for (const [id, sighting] of Object.entries(memory.sightings ?? {})) {
    const earlier = record.memory.sightings?.[id];
    const known = earlier?.run === sighting.run ? earlier.ending : undefined;
    if (!sighting.ending || (known?.exit === sighting.ending.exit && known.cause === sighting.ending.cause))
      continue;
    change.audit({ kind: "verdict", service, text: sighting.ending.reason, data: { id, sighting } });
  }
  record.memory = memory;
}

/** A container that neither an earlier look saw nor heal made: someone has deployed. */
export function hasNewRelease(record: ServiceRecord, containers: Container[]): boolean {
  const { memory } = record;
  const sinceMs = Math.max(
    0,
    ...incidentsOf(record).map(({ attempts, openedAtMs }) => attempts.at(-1)?.atMs ?? openedAtMs),
  );
  return containers.some(
    (each) => !memory.sightings?.[each.id] && !isStandIn(each) && each.createdAtMs > sinceMs,
  );
}

/** Notes when a host remedy or the deploy command ran, or may run. */
export function withHostCommand(
  memory: ServiceHistory,
  action: Action,
  fromMs: number,
  untilMs: number,
): ServiceHistory {
  if (action.kind === "redeploy") return withDeploy(memory, fromMs, untilMs);
  return action.kind === "run" ? { ...memory, hostCommand: { fromMs, untilMs } } : memory;
}
