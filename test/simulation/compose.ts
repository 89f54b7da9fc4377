import { hasCode } from "../../src/model/error.ts";
import type { Name } from "./history.ts";
import type { Program } from "./model/box.ts";
import type { World } from "./world.ts";

interface Deploy {
  service: Name;
  quality: Program["quality"];
  program?: Partial<Program>;
}

const STEP_MS = 100;

/** `docker compose up` with a new image, in Compose's order. False where it gives up halfway, as Compose does. */
export async function composeUp(world: World, { service, quality, program }: Deploy) {
  const { engine, clock, deploying } = world;
  if (deploying.has(service) || !engine.up) return false;
  const olds = world.boxesOf(service);
  const blueprint = world.release(service, quality, program);
  const next = async () => {
    await clock.sleep(STEP_MS);
    return engine.up;
  };
  deploying.set(service, { atMs: clock.elapsedMs, forthMs: clock.jumped.forthMs });
  world.count("deploys");
  try {
    const box = engine.create({ ...blueprint, name: olds[0] ? `${olds[0].id}_${service}` : service });
    world.deployedAtMs[service] = clock.elapsedMs;
    world.note(`compose has created ${box.id}`);
    for (const old of olds) {
      if (!(await next())) return false;
      await new Promise<void>((resolve) => void engine.stop(old, resolve));
      if (!(await next())) return false;
      engine.remove(old);
    }
    if (box.name !== service) engine.rename(box, service);
    if (!(await next())) return false;
    engine.start(box);
    return true;
  } catch (error) {
    if (!hasCode(error, "engine-refused")) throw error;
    world.note(`compose fails: ${error.problem}`);
    return false;
  } finally {
    deploying.delete(service);
  }
}
