import type { Gate } from "../gate/gate.ts";
import { isUp, originalsDue } from "../incident/selection.ts";
import type { Container, ContainerSummary } from "../model/container.ts";
import { hasCode } from "../model/error.ts";
import { SWAP_ID } from "../model/labels.ts";
import type { Slot, Swap } from "../model/release.ts";
import { type Scrub, scrubberFor } from "../model/secrets.ts";
import type { ReleaseTools } from "./tools.ts";

type Tools = Pick<ReleaseTools, "reader" | "inventory" | "releaseStore" | "clock"> & {
  gate: Gate;
  scrub: Scrub;
};

const MOST_LAYER_MB = 64;

/**
 * `compose start` and `restart` would bring an original back beside its stand-in, on the same volumes. So it is saved
 * and removed. One that cannot be saved is kept, and stopped whenever it runs. Gives what a person must be told.
 */
export async function retireOriginals(swap: Swap, tools: Tools): Promise<string[]> {
  const { reader, releaseStore, gate, clock } = tools;
  const isStandIn = ({ labels }: ContainerSummary): boolean => labels[SWAP_ID] === swap.id;
  const { listed, inspected } = await reader.snapshot((all) => [
    ...originalsDue(swap, all),
    ...all.filter(isStandIn),
  ]);
  const standIns = [...inspected.values()].filter(isStandIn);
  const notices: string[] = [];
  for (const { id } of originalsDue(swap, listed)) {
    const container = inspected.get(id);
    const slot = swap.slots.find(({ original }) => original?.id === id);
    if (!container || !slot?.original) continue;
    if (isUp(container)) {
      // Without its stand-in beside it, it is the only one, and whoever started it may want that.
      if (!standIns.some((each) => each.name === slot.name && isUp(each))) continue;
      const reason = `${container.name} runs beside its stand-in, on the same data`;
      const { outcome, detail } = await gate.perform(
        { kind: "stop-original", container },
        { service: swap.service, reason },
      );
      if (outcome !== "done") continue;
      // A start from before this moment is dealt with, and no sign of a deploy.
      swap.committedAtMs = clock.nowMs();
      releaseStore.saveSwap(swap);
      notices.push(`${reason}, so heal has ${detail}. Both may have written meanwhile.`);
    }
    if (slot.original.keptBecause) continue;

    const problem =
      (await save(container, slot, swap, tools)) ?? (await remove(container, standIns, swap, tools));
    if (!problem) continue;
    slot.original.keptBecause = problem;
    releaseStore.saveSwap(swap);
    notices.push(
      `heal keeps the failed ${container.name}, since ${problem}. \`docker compose start\` and \`restart\` would run it on the stand-in's data until heal stops it again.\nNext: copy out what you need, then: docker rm ${container.name}`,
    );
  }
  return notices;
}

/** Gives the reason if it cannot. A volume that no stand-in uses would be left to the next prune. */
async function remove(
  container: Container,
  standIns: Container[],
  { service, imageId }: Swap,
  { inventory, gate }: Tools,
): Promise<string | undefined> {
  const inUse = standIns.flatMap(({ mounts }) => mounts.map(({ source }) => source));
  const volumes = container.mounts
    .filter(({ type, source }) => type === "volume" && !inUse.includes(source))
    .map(({ source }) => source);
  const image = volumes.length > 0 ? await inventory.image(imageId) : undefined;
  if (volumes.length > 0 && !image) return "its volumes could not be guarded against a prune";
  const action = {
    kind: "remove-original",
    container,
    standIns,
    guard: image && { volumes, image },
  } as const;
  const { outcome, detail, uncertain } = await gate.perform(action, {
    service,
    reason: "its stand-in has passed",
  });
  return outcome === "failed" && !uncertain ? `it could not be removed (${detail})` : undefined;
}

/** Gives the reason if it cannot. */
async function save(
  container: Container,
  { name }: Slot,
  swap: Swap,
  { inventory, releaseStore, scrub }: Tools,
): Promise<string | undefined> {
  try {
    const layer = await inventory.layer(container.id, MOST_LAYER_MB * 2 ** 20);
    if (!layer)
      return `what it wrote outside its volumes is too much to save (the limit is ${MOST_LAYER_MB} MB, and a minute)`;
    const log = scrubberFor(container, scrub)(await inventory.longLog(container));
    const files = new Map<string, Buffer | string>([
      [`${name}.log`, log],
      [`${name}.tar`, layer],
    ]);
    const note = `The failed container's log and files are in ${releaseStore.saveFailed(swap, files)}.`;
    swap.notes = [...new Set([...(swap.notes ?? []), note])];
    releaseStore.saveSwap(swap);
    return undefined;
  } catch (error) {
    if (!hasCode(error, "engine-refused", "engine-forbidden", "state-full", "state-unusable")) throw error;
    return `its log and files could not be saved (${error.problem})`;
  }
}
