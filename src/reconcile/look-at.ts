import type { Profile } from "../incident/observation.ts";
import { HealError } from "../model/error.ts";
import type { Observed, Observer } from "./observer.ts";

/** It looks, finishes what a dead run has left, and repairs nothing. */
export const LOOK: Profile = { faults: [] };

/** One look at a service that a person has named. Nothing of it is saved. */
export async function lookAt(name: string, observer: Observer, profile = LOOK): Promise<Observed> {
  const observed = await observer.look(name, { profile, cache: {}, isFirst: true });
  if (observed) return observed;
  throw new HealError(
    "usage",
    `heal no longer watches ${name}: its container is gone, or the policy does not name it.`,
    "Compare `heal status` with: docker ps --all",
  );
}
