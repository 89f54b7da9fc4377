import { statSync } from "node:fs";
import { json } from "node:stream/consumers";
import type Dockerode from "dockerode";
import { MINUTE } from "../model/time.ts";
import { unlessUnreadable } from "../model/unreadable.ts";
import { streamFrom } from "./connection.ts";
import type { Endpoint } from "./endpoint.ts";

/** From this version on, Podman's own API says whether a person stopped a container. */
const TELLS_STOPS_FROM = 5;
/** Podman keeps its events for as long as the journal does, so reading them all would take ever longer. */
export const PODMAN_HISTORY_MS = 15 * MINUTE;

/** Podman has no daemon whose start could be read. Its socket is made anew at each boot, if not more often. */
export function podmanStart(endpoint: Endpoint): number | undefined {
  return "socketPath" in endpoint ? unlessUnreadable(() => statSync(endpoint.socketPath).mtimeMs) : undefined;
}

/** By id. Podman's list does not show health, but can be filtered by it. */
export async function listHealth(docker: Dockerode): Promise<Map<string, string>> {
  const lists = ["healthy", "unhealthy", "starting"].map(async (health) =>
    (await docker.listContainers({ filters: { health: [health], status: ["running"] } })).map(
      ({ Id }) => [Id, health] as const,
    ),
  );
  return new Map((await Promise.all(lists)).flat());
}

/** Unset where this Podman does not tell, or a socket proxy hides its own API. */
export async function wasStoppedByUser(
  docker: Dockerode,
  id: string,
  major: number,
): Promise<boolean | undefined> {
  const native: Dockerode = Object.create(docker, {
    modem: { value: Object.assign(Object.create(docker.modem), { version: "v4.0.0" }) },
  });
  try {
    const reply = await json(await streamFrom(native, `/libpod/containers/${id}/json`));
    const { StoppedByUser } = (reply as { State: { StoppedByUser?: boolean } }).State;
    return StoppedByUser ?? (major >= TELLS_STOPS_FROM ? false : undefined);
  } catch {
    return undefined;
  }
}
