import type { Mount } from "../model/container.ts";
import { fingerprint } from "../model/fingerprint.ts";
import {
  COMPOSE_CONFIG_HASH,
  COMPOSE_IMAGE,
  COMPOSE_NUMBER,
  COMPOSE_REPLACE,
  EXPIRES,
  ROLE,
  SWAP_ID,
} from "../model/labels.ts";
import type { Attachment, Recipe, Release } from "../model/release.ts";

export interface Place {
  name: string;
  /** The container that holds the place now. */
  present?: Recipe;
  /** The mounts that hold its data, where those are not simply the present container's. */
  mounts?: Mount[];
}

/** Two containers are the same release when they differ only in what a recreation changes. */
export function releaseId(imageId: string, { config, hostConfig, labels, mounts, networks }: Recipe): string {
  const own = Object.entries(labels).filter(([key]) => !key.startsWith("com.docker.compose."));
  const binds = mounts.filter(({ type }) => type === "bind").map(({ source, target }) => [source, target]);
  // Compose lists the variables in a new order each time.
  const settings = { ...config, Env: (config.Env as string[] | null)?.toSorted() };
  return fingerprint(
    JSON.stringify([imageId, settings, hostConfig, own, binds, networks.map(({ network }) => network)]),
  );
}

export function describeRelease({ origin, imageId, id }: Release): string {
  return imageId ? describeImage(origin.name, imageId) : `${origin.name} (${id})`;
}

export function describeImage(name: string, imageId: string): string {
  return `${name} (image ${imageId.replace("sha256:", "").slice(0, 12)})`;
}

/** The saved configuration, in today's place and on today's data. */
export function replay(
  release: Release,
  { name, present, mounts }: Place,
  swapId: string,
  expiresAtMs: number,
): Recipe {
  const saved = (release.recipes.find((recipe) => recipe.name === name) ?? release.recipes[0]) as Recipe;
  const { [COMPOSE_REPLACE]: _replaced, ...labels } = saved.labels;
  return {
    ...saved,
    name,
    labels: {
      ...labels,
      // Compose compares labels, not containers. With these it sees a stranger, and replaces it at the next `up`.
      ...(labels[COMPOSE_NUMBER] && {
        [COMPOSE_NUMBER]: present?.labels[COMPOSE_NUMBER] ?? labels[COMPOSE_NUMBER],
        [COMPOSE_CONFIG_HASH]: `heal-${swapId}`,
        [COMPOSE_IMAGE]: release.imageId,
      }),
      [ROLE]: "emergency",
      [SWAP_ID]: swapId,
      [EXPIRES]: new Date(expiresAtMs).toISOString(),
    },
    networkMode: currentOwner(saved.networkMode, present?.networkMode),
    hostConfig: {
      ...saved.hostConfig,
      PidMode: currentOwner(saved.hostConfig.PidMode, present?.hostConfig.PidMode),
      IpcMode: currentOwner(saved.hostConfig.IpcMode, present?.hostConfig.IpcMode),
    },
    networks: currentNetworks(saved, present, name),
    mounts: currentMounts(saved.mounts, mounts ?? present?.mounts ?? []),
  };
}

/** Others find the service by its present networks and aliases, so those are added to the saved ones. */
function currentNetworks(saved: Recipe, present: Recipe | undefined, name: string): Attachment[] {
  if (saved.networks.length === 0) return [];
  const networks = new Map<string, Attachment>();
  // Another replica's recipe holds that replica's name and static address.
  const own =
    saved.name === name
      ? saved.networks
      : saved.networks.map((each) => ({
          ...each,
          options: {},
          aliases: each.aliases.filter((alias) => alias !== saved.name),
        }));
  for (const attachment of [...own, ...(present?.networks ?? [])]) {
    const known = networks.get(attachment.network) ?? attachment;
    networks.set(known.network, {
      ...known,
      aliases: [...new Set([...known.aliases, ...attachment.aliases])],
    });
  }
  return [...networks.values()];
}

/** Volumes and writable folders are data, and stay current. Other mounts are configuration, and go back. */
export function currentMounts(saved: Mount[], present: Mount[]): Mount[] {
  const mounts = new Map(saved.map((mount) => [mount.target, mount]));
  for (const mount of present) {
    const earlier = mounts.get(mount.target);
    const isData = mount.type === "volume" || (mount.type === "bind" && mount.writable && earlier?.writable);
    if (isData && earlier?.source !== mount.source) mounts.set(mount.target, mount);
  }
  return [...mounts.values()].map((mount) =>
    present.some(({ source }) => source === mount.source) ? mount : mustExist(mount),
  );
}

/** Asked for in the short form, a folder that is gone would be made anew, empty. In the long form the engine refuses. */
function mustExist(mount: Mount): Mount {
  const { type, source, target, writable, request } = mount;
  const isPlain = type === "bind" && typeof request === "string" && /^[^:]+:[^:]+(:r[ow])?$/.test(request);
  return isPlain
    ? { ...mount, request: { Type: type, Source: source, Target: target, ReadOnly: !writable } }
    : mount;
}

/** The settings that name another container, with that container's name. */
export function sharedNamespaces({ networkMode, hostConfig }: Recipe): [what: string, owner: string][] {
  const settings = { network: networkMode, processes: hostConfig.PidMode, IPC: hostConfig.IpcMode };
  return Object.entries(settings).flatMap(([what, mode]): [string, string][] =>
    isShared(mode) ? [[what, mode.slice("container:".length)]] : [],
  );
}

function isShared(mode: unknown): mode is string {
  return typeof mode === "string" && mode.startsWith("container:");
}

/** The container whose namespace it shares may have been recreated since, and the present one knows the new one. */
function currentOwner<Mode>(saved: Mode, present: Mode | undefined): Mode {
  return isShared(saved) && isShared(present) ? present : saved;
}
