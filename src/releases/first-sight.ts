import type { Gate } from "../gate/gate.ts";
import { isAside, isStandIn, orchestratorOf } from "../incident/selection.ts";
import type { Container } from "../model/container.ts";
import type { FirstSight } from "../model/release.ts";
import { findHooks } from "./fidelity.ts";
import type { ReleaseTools } from "./tools.ts";

/** The container of a release that heal may come to record, if it has not been noted yet. */
export function unseenAmong(containers: Container[], seen: FirstSight | undefined): Container | undefined {
  const own = containers.filter(
    (each) => each.status === "running" && !isStandIn(each) && !isAside(each) && !orchestratorOf(each),
  );
  return own.some(({ id }) => id === seen?.containerId) ? undefined : own[0];
}

/**
 * Notes what the next build or checkout may take away before the release has soaked: its image, which is then
 * guarded like a known-good one, and its hooks.
 */
export async function noteFirstSight(
  service: string,
  container: Container,
  releaseId: string,
  { inventory, releaseStore, gate }: Pick<ReleaseTools, "inventory" | "releaseStore"> & { gate: Gate },
): Promise<void> {
  const earlier = releaseStore.firstSight(service)?.imageId;
  const needed = [container.imageId, ...releaseStore.releases(service).map(({ release }) => release.imageId)];
  const hooks = await findHooks(container, inventory);
  if (earlier && !needed.includes(earlier))
    await gate.perform(
      { kind: "release-image", imageId: earlier },
      { service, reason: "it never became known-good" },
    );
  releaseStore.saveFirstSight(service, {
    containerId: container.id,
    releaseId,
    imageId: container.imageId,
    ...hooks,
  });
}
