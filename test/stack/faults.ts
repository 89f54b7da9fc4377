import type { Engine } from "../support/engine.ts";
import { containerOf, type ReferenceStack, SERVICES, type StackService } from "../support/reference-stack.ts";
import { waitFor } from "../support/wait.ts";

export interface Fault {
  name: string;
  service: StackService;
  /**
   * `cure`: it must serve again with nobody's help. `page`: init's policy allows no cure, so a person must be called.
   * `nothing`: no check can see it, so heal must keep still.
   */
  due: "cure" | "page" | "nothing";
  /** Only heal can end it, so there must be an incident. Docker or Compose may end the others unseen. */
  needsHeal: boolean;
  /** The proxy keeps the old address, and may be restarted for that. */
  movesUpstream?: boolean;
  cause(stack: ReferenceStack, engine: Engine): Promise<void>;
  /** What the person on call would do. */
  undo?(stack: ReferenceStack, engine: Engine): Promise<unknown>;
}

const NETWORK = "shop_default";

export const FAULTS: Fault[] = SERVICES.flatMap((service): Fault[] => {
  const container = containerOf(service);
  const isStore = service === "db" || service === "cache";
  const kill = async (stack: ReferenceStack, engine: Engine) => {
    const endedAt = async () => (await engine.api.getContainer(container).inspect()).State.FinishedAt;
    const before = await endedAt();
    await stack.signal("KILL", service);
    await waitFor(`${container} to exit`, async () => (await endedAt()) !== before);
  };
  return [
    { name: `${service} killed`, service, due: "cure", needsHeal: false, cause: kill },
    {
      name: `${service} killed with no restart policy`,
      service,
      due: "cure",
      needsHeal: true,
      async cause(stack, engine) {
        await engine.docker("update", "--restart=no", container);
        await kill(stack, engine);
      },
      undo: (_, engine) => engine.docker("update", "--restart=unless-stopped", container),
    },
    {
      name: `${service} frozen`,
      service,
      due: service === "worker" ? "nothing" : isStore ? "page" : "cure",
      needsHeal: service !== "worker",
      cause: (stack) => stack.signal("STOP", service),
      undo: (stack) => stack.signal("CONT", service),
    },
    {
      name: `${service} moved`,
      service,
      due: "cure",
      needsHeal: service === "api",
      movesUpstream: service === "api",
      cause: (stack, engine) => move(stack, engine, service),
    },
  ];
});

/** Recreates a container while a stranger takes its address, as another service of the same deploy would. */
async function move(stack: ReferenceStack, engine: Engine, service: StackService): Promise<void> {
  const addressOf = async (container: string) =>
    (await engine.api.getContainer(container).inspect()).NetworkSettings.Networks[NETWORK]?.IPAddress;
  const old = await addressOf(containerOf(service));
  await stack.compose("up", "--no-start", "--no-deps", "--force-recreate", service);
  // Docker gives out the lowest free address, which may be another one.
  await waitFor(`a stranger to take ${old}`, async () => {
    const id = await engine.docker("run", "--detach", `--network=${NETWORK}`, "shop-cache", "sleep", "1d");
    return (await addressOf(id)) === old;
  });
  await engine.docker("start", containerOf(service));
}
