import { json } from "node:stream/consumers";
import type Dockerode from "dockerode";
import { streamFrom } from "./connection.ts";

/** From this version on, Podman's own API says whether a person stopped a container. */
const TELLS_STOPS_FROM = 5;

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
