import type { Inventory } from "../../docker/inventory.ts";
import { isComposeReplica } from "../../incident/selection.ts";
import type { Container, ContainerSummary } from "../../model/container.ts";
import { isAnonymous } from "../anonymous-volumes.ts";
import { MOST_COPIED_MB } from "../fidelity.ts";
import { namedIn, type Plan } from "./compose-release.ts";
import { trialRecipe } from "./definition.ts";

/** The live container's own settings on another image, where no Compose file says what comes next. */
export async function imagePlan(
  live: Container,
  image: string,
  listed: ContainerSummary[],
  inventory: Pick<Inventory, "ownRecipe" | "locate" | "copiedFiles">,
): Promise<Plan> {
  const recipe = await inventory.ownRecipe(live, listed);
  // Compose copies configs and secrets into a container, which no inspection shows.
  const files = isComposeReplica(live)
    ? await inventory.copiedFiles(live, MOST_COPIED_MB * 2 ** 20)
    : undefined;
  const { config, hostConfig, networks } = recipe;
  const mounts = recipe.mounts.filter((mount) => !isAnonymous(mount));
  const fixed = networks.flatMap(({ options }) => Object.values(options.IPAMConfig ?? {}).flat());
  return {
    next: {
      labels: recipe.labels,
      variables: {},
      networkMode: recipe.networkMode,
      boundAddresses: namedIn(
        JSON.stringify([config.Env, config.Cmd, config.Entrypoint]),
        fixed.filter(Boolean),
      ),
      writes: await inventory.locate(mounts),
      hasDevices: Array.isArray(hostConfig.Devices) && hostConfig.Devices.length > 0,
      jobs: [],
      absent: [],
    },
    image,
    jobs: new Map(),
    start: () => ({ recipe: trialRecipe({ ...recipe, files }, mounts), image }),
  };
}
