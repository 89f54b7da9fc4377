import type { Memory } from "../model/diagnosis.ts";
import { type Change, editRecord } from "../model/state.ts";

/** Saves what a look saw. A new verdict on why a container is down goes into the audit log too. */
export function remember(change: Change, service: string, memory: Memory): void {
  const record = editRecord(change.state, service);
  for (const [id, sighting] of Object.entries(memory.sightings ?? {})) {
    const earlier = record.memory.sightings?.[id];
    if (!sighting.ending || (earlier?.run === sighting.run && earlier.ending?.exit === sighting.ending.exit))
      continue;
    change.audit({ kind: "verdict", service, text: sighting.ending.reason, data: { id, sighting } });
  }
  record.memory = memory;
}

/** A container that no earlier look saw: someone has deployed. */
export function hasNewRelease(earlier: Memory, now: Memory): boolean {
  const known = earlier.sightings ?? {};
  return Object.keys(now.sightings ?? {}).some((id) => !(id in known));
}
