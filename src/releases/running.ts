import { isStandIn } from "../incident/selection.ts";
import type { Container, ContainerSummary } from "../model/container.ts";
import { SCHEMA } from "../model/labels.ts";
import { notedRelease, type Running } from "./overview.ts";
import { idOf } from "./recording.ts";
import type { ReleaseTools } from "./tools.ts";

/** The release that a service's containers are. A stand-in's labels differ from its release's, so the journal says. */
export async function runningRelease(
  service: string,
  containers: Container[],
  listed: ContainerSummary[],
  tools: Pick<ReleaseTools, "inventory" | "releaseStore">,
): Promise<Running> {
  const [container] = containers;
  if (!container) return {};
  const { imageName, imageId } = container;
  if (!containers.some(isStandIn))
    return { id: await idOf(container, listed, tools), imageName, imageId, schema: container.labels[SCHEMA] };
  const { releaseStore } = tools;
  return {
    id: notedRelease(service, releaseStore.swap(service) ?? { imageId }, releaseStore),
    isStandIn: true,
  };
}
