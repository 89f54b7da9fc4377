import { posix } from "node:path";
import type { VolumeInspectInfo } from "dockerode";
import type { Mount } from "../model/container.ts";
import { hasCode } from "../model/error.ts";
import type { Connection } from "./connection.ts";
import { networkShares, realPath } from "./real-path.ts";

export type MountSource = Pick<Mount, "type" | "source" | "writable">;
export type Volume = Pick<VolumeInspectInfo, "Name" | "Driver" | "Mountpoint" | "Options">;

/** Many containers mount these without `:ro`, and none keeps data in them. */
const NOT_DATA =
  /^\/(dev|proc|sys|lib\/modules|usr\/share\/zoneinfo)(\/|$)|\.sock(et)?$|^\/etc\/(localtime|timezone|machine-id)$|^(\/var)?\/run(\/dbus.*|\/udev)?$/;

/** Reads what it takes to say where these mounts, or any of them, keep their data. */
export async function locatorFor(
  connection: Connection,
  all: MountSource[],
): Promise<(mounts: MountSource[]) => string[]> {
  const writable = all.filter((mount) => mount.writable);
  const volumes = writable.some(({ type }) => type === "volume") ? await listVolumes(connection) : [];
  const byName = new Map(volumes.map((volume) => [volume.Name, volume]));
  const shares = writable.length > 0 && "socketPath" in connection.endpoint ? networkShares() : undefined;
  return (mounts) => locationsOf(mounts, byName, (path) => (shares ? realPath(path, shares) : path));
}

/** Each location is a path, so that the same data has the same name, or a parent's, however it is mounted. */
export function locationsOf(
  mounts: MountSource[],
  volumes: Map<string, Volume>,
  resolve: (path: string) => string,
): string[] {
  const onHost = (path: string): string[] =>
    NOT_DATA.test(path) ? [] : [posix.resolve("/", path), resolve(posix.resolve("/", path))];
  const locations = mounts.flatMap(({ type, source, writable }) => {
    if (!writable) return [];
    if (type !== "volume") return type === "bind" ? onHost(source) : [];
    return [`volume ${source}`, ...behind(volumes.get(source), onHost)];
  });
  return [...new Set(locations)];
}

function behind(volume: Volume | undefined, onHost: (path: string) => string[]): string[] {
  if (volume?.Driver !== "local") return [];
  const { device, type, o: options = "" } = volume.Options ?? {};
  if (!device || type === "tmpfs") return onHost(volume.Mountpoint);
  if (/(^|,)r?bind(,|$)/.test(options)) return onHost(device);
  const server = device.startsWith(":") ? (/(?:^|,)addr=([^,]+)/.exec(options)?.[1] ?? "") : "";
  return [`device ${server}${device.replace(/\/+$/, "")}`];
}

/** Behind a socket proxy that hides volumes, they are known by their names alone. */
async function listVolumes(connection: Connection): Promise<Volume[]> {
  try {
    const call = { what: "list volumes", needs: "VOLUMES=1", pooled: true };
    return (await connection.call(call, ({ docker }) => docker.listVolumes())).Volumes ?? [];
  } catch (error) {
    if (!hasCode(error, "engine-forbidden", "engine-refused")) throw error;
    return [];
  }
}
