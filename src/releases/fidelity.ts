import type { Inventory } from "../docker/inventory.ts";
import { isComposeReplica, isStandIn } from "../incident/selection.ts";
import type { Container, ContainerSummary } from "../model/container.ts";
import type { Diagnosis } from "../model/diagnosis.ts";
import { COMPOSE_FILES } from "../model/labels.ts";
import type { FirstSight, Recipe, Release } from "../model/release.ts";
import type { Declared } from "./compose-file.ts";

type Hooks = Pick<FirstSight, "postStart" | "unfaithful">;

export const MOST_COPIED_MB = 2;

/** Only Compose's files say what its hooks are, and the next deploy changes them. So this is asked early. */
export async function findHooks(container: Container, inventory: Inventory): Promise<Hooks> {
  if (!isComposeReplica(container)) return { postStart: [] };
  return judgeHooks(container, await readDeclared(container), await inventory.commandsAtStart(container));
}

/** `ran` are the commands that the engine saw at the container's start. It forgets them soon. */
export function judgeHooks(
  { createdAtMs }: Pick<Container, "createdAtMs">,
  declared: Declared | undefined,
  ran: string[],
): Hooks {
  const refuse = (why: string): Hooks => ({
    postStart: [],
    unfaithful: `heal cannot repeat its post_start hook, since ${why}`,
  });
  if (!declared) return ran.length > 0 ? refuse("it cannot read the Compose file") : { postStart: [] };
  const { postStart, changedAtMs } = declared;
  if (!postStart) return refuse("the Compose file does not spell it out (it uses a variable or an override)");
  return changedAtMs <= createdAtMs || postStart[0]?.argv.join(" ").trim() === ran[0]
    ? { postStart }
    : refuse("the Compose file has changed since the container was made");
}

/** All that it takes to make these containers again, or why that is not enough. */
export async function captureRecipes(
  containers: Container[],
  listed: ContainerSummary[],
  { postStart, unfaithful }: Hooks,
  inventory: Inventory,
): Promise<Pick<Release, "recipes" | "unfaithful">> {
  const recipes: Recipe[] = [];
  for (const container of containers) {
    const files = await inventory.copiedFiles(container, MOST_COPIED_MB * 2 ** 20);
    recipes.push({ ...(await inventory.recipe(container.id, listed)), files, postStart });
  }
  const tooLarge = recipes.some(({ files }) => !files);
  return {
    recipes,
    unfaithful:
      unfaithful ??
      (tooLarge
        ? `the files that were copied into it are over ${MOST_COPIED_MB} MB, or took over a minute to find`
        : undefined),
  };
}

/** Why a replay would not be the release that ran, if it would not. */
export async function fidelityProblem({
  unfaithful,
  recipes: [recipe],
}: Release): Promise<string | undefined> {
  if (unfaithful || !recipe || recipe.postStart || !isComposeReplica(recipe)) return unfaithful;
  const declared = await readDeclared(recipe);
  if (!needsCompose(declared)) return undefined;
  return "an earlier heal recorded it without inline configs, secrets and hooks, and its Compose file has some";
}

/** Compose copies files in and runs hooks as it starts a container. One that it only created would run without them. */
export async function withUnprepared(diagnosis: Diagnosis): Promise<Diagnosis> {
  if (diagnosis.kind !== "failing" || diagnosis.fault !== "down") return diagnosis;
  const unprepared: string[] = [];
  for (const each of diagnosis.targets) {
    const isUntried = each.status === "created" && !each.startError && isComposeReplica(each);
    if (isUntried && !isStandIn(each) && needsCompose(await readDeclared(each))) unprepared.push(each.id);
  }
  return unprepared.length > 0 ? { ...diagnosis, unprepared } : diagnosis;
}

function needsCompose(declared: Declared | undefined): boolean {
  return !!declared && (declared.postStart?.length !== 0 || declared.copiesFiles);
}

async function readDeclared({ labels }: Pick<Recipe, "labels">): Promise<Declared | undefined> {
  return labels[COMPOSE_FILES] ? (await import("./compose-file.ts")).declaredFor(labels) : undefined;
}
