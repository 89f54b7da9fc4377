import type { Inventory } from "../docker/inventory.ts";
import type { ContainerSummary, Mount } from "../model/container.ts";

/** The mounts that hold a container's data, and what a person should know about the choice. */
export interface DataMounts {
  mounts: Mount[];
  notes: string[];
}

export const isAnonymous = ({ type, source }: Mount): boolean =>
  type === "volume" && /^[0-9a-f]{64}$/.test(source);

/**
 * After `compose down` or `docker rm`, a new container gets new anonymous volumes. The data is then still in those
 * that the last known-good release had. `others` may have lent the new ones, through `volumes_from`.
 */
export async function chooseDataMounts(
  present: Mount[],
  lastGood: Mount[],
  others: ContainerSummary[],
  inventory: Pick<Inventory, "hasVolume" | "isEmptyVolume">,
): Promise<DataMounts> {
  const chosen: DataMounts = { mounts: [], notes: [] };
  for (const mount of present) {
    const { source, target } = mount;
    const earlier = lastGood.find((each) => each.target === target && each.source !== source);
    const isLent = others.some(({ writes }) => writes?.includes(`volume ${source}`));
    if (!earlier || !isAnonymous(mount) || earlier.type !== "volume" || isLent) chosen.mounts.push(mount);
    else if (!(await inventory.hasVolume(earlier.source))) {
      chosen.mounts.push(mount);
      chosen.notes.push(
        `Its own volume at ${target} has been removed, so it runs on the failed release's new one.`,
      );
    } else if (await inventory.isEmptyVolume(earlier.source)) chosen.mounts.push(mount);
    else {
      chosen.mounts.push(earlier);
      chosen.notes.push(
        `It runs on its own volume at ${target}. What the failed release wrote there is in the volume ${source}.`,
      );
    }
  }
  return chosen;
}
