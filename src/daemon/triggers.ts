import type { EngineEvent } from "../model/container.ts";
import { SECOND } from "../model/time.ts";

/** Time for a `docker restart` or a deploy to get past the moment when it looks like a stop. */
const CALM_MS = 2 * SECOND;
const MOST_SIGNALLED = 10_000;

/** Says how soon an event calls for a look. */
export class Triggers {
  /** Containers that someone has signalled, whose death is therefore no news. */
  private readonly signalled = new Set<string>();

  delayMs({ action, containerId: id }: EngineEvent): number {
    const wasSignalled = this.signalled.has(id);
    if (action === "kill" && this.signalled.size < MOST_SIGNALLED) this.signalled.add(id);
    if (action === "die" || action === "destroy") this.signalled.delete(id);
    // A start may have moved an address, which a proxy's visitors feel at once.
    const isUrgent =
      action === "health_status: unhealthy" || action === "start" || (action === "die" && !wasSignalled);
    return isUrgent ? 0 : CALM_MS;
  }
}
