// The secrets that a container gets in files. They are read on the host, since the engine's archive call would lock the
// container, mount its volumes and push stops out of the event log.
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { posix } from "node:path";
import type { ContainerInspectInfo } from "dockerode";
import { isSecretName } from "../model/secrets/names.ts";
import { networkShares, readable, realPath } from "./real-path.ts";

const SECRETS = "/run/secrets";
const MOST_FILES = 50;
const MOST_BYTES = 16 * 1024;
/** `DB_PASSWORD_FILE=/x`, `FILE__DB_PASSWORD=/x` and `--password-file=/x`. */
const NAMED_FILE = /^(?:FILE__([\w.-]+)|([\w.-]+)[_-]file)=(\/.+)/i;
/** These hold names that every log shows. */
const PUBLIC_FILE = /(?:^|[_-])user(?:name)?$|[_-](?:db|database|host)$/i;

/** Each file as a variable. One that heal may not read, or that lies on a network share, is left out. */
export function readSecretFiles({ Config, Mounts, GraphDriver }: ContainerInspectInfo): string[] {
  const mounts = Mounts ?? [];
  // Compose copies a secret that comes from a variable into the container's own layer.
  const layer = (GraphDriver?.Data as { UpperDir?: string } | undefined)?.UpperDir;
  const named = [Config.Env ?? [], Config.Cmd ?? []].flat().flatMap((setting) => {
    const [, after, before, path] = NAMED_FILE.exec(setting) ?? [];
    return path && isSecretName(after ?? before ?? "") ? [posix.resolve(path)] : [];
  });
  const mounted = mounts.map(({ Destination }) => Destination).filter((path) => isWithin(SECRETS, path));
  const copied = layer && existsSync(layer + SECRETS) ? [SECRETS] : [];
  const paths = new Set([...named, ...mounted, ...copied]);
  if (paths.size === 0) return [];

  const shares = networkShares();
  const onHost = (path: string): string | undefined => {
    const [{ Source, Destination } = { Source: layer, Destination: "/" }] = mounts
      .filter((mount) => isWithin(mount.Destination, path))
      .sort((a, b) => b.Destination.length - a.Destination.length);
    if (!Source) return undefined;
    const root = realPath(Source, shares);
    const found = realPath(posix.join(root, posix.relative(Destination, path)), shares);
    // A container's link must not lead heal to the host's own files, and a read on a share may hang for good.
    return isWithin(root, found) && !shares.some((share) => isWithin(share, found)) ? found : undefined;
  };
  const folder = paths.delete(SECRETS) && onHost(SECRETS);
  for (const name of (folder && readable(() => readdirSync(folder))) || []) paths.add(`${SECRETS}/${name}`);
  return [...paths].slice(0, MOST_FILES).flatMap((path) => {
    const name = posix.basename(path);
    const file = (named.includes(path) || isSecretName(name) || !PUBLIC_FILE.test(name)) && onHost(path);
    const content = file && readable(() => readSmall(file));
    return content ? [`SECRET=${content}`] : [];
  });
}

function readSmall(file: string): string | undefined {
  const stats = statSync(file);
  return stats.isFile() && stats.size <= MOST_BYTES ? readFileSync(file, "utf8").trim() : undefined;
}

function isWithin(folder: string, path: string): boolean {
  return `${path}/`.startsWith(folder === "/" ? folder : `${folder}/`);
}
