import type { Inventory } from "../../docker/inventory.ts";
import type { Container, ContainerSummary } from "../../model/container.ts";
import { isAnonymous } from "../anonymous-volumes.ts";
import { namedIn, type Plan } from "./compose-release.ts";
import { trialRecipe } from "./definition.ts";

/** The live container's own settings on another image, for a service that Compose does not deploy. */
export async function imagePlan(
  live: Container,
  image: string,
  listed: ContainerSummary[],
  inventory: Pick<Inventory, "ownRecipe" | "locate">,
): Promise<Plan> {
  const recipe = await inventory.ownRecipe(live, listed);
  const { config, hostConfig, networks } = recipe;
  const mounts = recipe.mounts.filter((mount) => !isAnonymous(mount));
  const fixed = networks.flatMap(({ options }) => Object.values(options.IPAMConfig ?? {}).flat());
  return {
    next: {
      labels: recipe.labels,
      variables: {},
      networkMode: recipe.networkMode,
      networks: [],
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
    start: () => ({ recipe: trialRecipe(recipe, mounts), image }),
  };
}
