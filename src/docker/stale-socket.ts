import { statSync } from "node:fs";
import { HealError } from "../model/error.ts";
import { SECOND } from "../model/time.ts";
import { unlessUnreadable } from "../model/unreadable.ts";
import type { Endpoint } from "./endpoint.ts";

const LOOK_EVERY_MS = 2 * SECOND;

/**
 * A socket that is mounted into a container as a file stays there after the engine has removed it, with no link
 * left. It never answers again, and only a new start of the container mounts the engine's next one.
 */
export function staleSocket(endpoint: Endpoint): HealError | undefined {
  if (!("socketPath" in endpoint) || unlessUnreadable(() => statSync(endpoint.socketPath).nlink) !== 0)
    return undefined;
  return new HealError(
    "engine-unreachable",
    `The Docker engine has stopped or restarted, and heal's container still has its old socket at ${endpoint.socketPath}.`,
    "heal's daemon exits, so that Docker starts its container again. If no all-clear follows, check that Docker runs and that the container has `restart: always`.",
  );
}

/** Aborted, with the error as its reason, once the socket is stale. */
export function whenSocketIsStale(endpoint: Endpoint): AbortSignal {
  const stale = new AbortController();
  const look = (): void => {
    const error = staleSocket(endpoint);
    if (error) stale.abort(error);
  };
  setInterval(look, LOOK_EVERY_MS).unref();
  return stale.signal;
}
