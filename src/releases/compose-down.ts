import { isComposeReplica, selects } from "../incident/selection.ts";
import type { Snapshot } from "../model/container.ts";
import type { ServiceHistory } from "../model/diagnosis.ts";
import { COMPOSE_FILES, COMPOSE_PROJECT } from "../model/labels.ts";
import type { Selector } from "../model/policy.ts";

/**
 * Where a service has lost a container: the rest of its project, if `compose down` would have left all of that behind.
 * Only the Compose files tell such a project from one that has lost a single service.
 */
export async function findSparedByDown(
  selector: Selector,
  { sightings = {} }: ServiceHistory,
  { listed, inspected, history }: Snapshot,
): Promise<string[]> {
  const project = Object.entries(sightings).find(
    ([id, { ending, removal }]) => !inspected.has(id) && !(ending && removal),
  )?.[1].project;
  if (!project) return [];
  const rest = listed.filter((each) => isComposeReplica(each) && each.labels[COMPOSE_PROJECT] === project);
  if (rest.length === 0 || rest.some((each) => selects(selector, each))) return [];
  // An orphan may come from another file, which still names it.
  const files = history.events.findLast((event) => selects(selector, event))?.labels[COMPOSE_FILES];
  if (!files && !rest[0]?.labels[COMPOSE_FILES]) return [];
  const { outlivesDown } = await import("./compose-file.ts");
  const areSpared = rest.every(({ labels }) =>
    outlivesDown(files ? { ...labels, [COMPOSE_FILES]: files } : labels),
  );
  return areSpared ? rest.map(({ id }) => id) : [];
}
