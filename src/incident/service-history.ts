import type { Action } from "../model/action.ts";
import type { AuditRecord } from "../model/audit.ts";
import type { Container } from "../model/container.ts";
import type { ServiceHistory } from "../model/diagnosis.ts";
import { incidentsOf, type ReleaseNotes, type ServiceRecord } from "../model/state.ts";
import { withDeploy } from "./removal.ts";
import { isStandIn } from "./selection.ts";

const REJECTED_KEPT = 10;

/** A new verdict on why a container is down goes into the audit log, from which a lost state is rebuilt. */
export function newVerdicts(service: string, before: ServiceHistory, after: ServiceHistory): AuditRecord[] {
  return Object.entries(after.sightings ?? {}).flatMap(([id, sighting]) => {
    const earlier = before.sightings?.[id];
    const known = earlier?.run === sighting.run ? earlier.ending : undefined;
    const { ending } = sighting;
    if (!ending || (known?.exit === ending.exit && known.cause === ending.cause)) return [];
    return [{ kind: "verdict", service, text: ending.reason, data: { id, sighting } }];
  });
}

export function withRejected(
  notes: ReleaseNotes | undefined,
  release: ReleaseNotes["bad"][number],
): ReleaseNotes {
  const { bad = [], warned = {} } = notes ?? {};
  return { warned, bad: [...bad.filter(({ id }) => id !== release.id), release].slice(-REJECTED_KEPT) };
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
  untilMs?: number,
): ServiceHistory {
  if (action.kind === "redeploy") return withDeploy(memory, fromMs, untilMs);
  return action.kind === "run" ? { ...memory, hostCommand: { fromMs, untilMs: untilMs ?? fromMs } } : memory;
}
