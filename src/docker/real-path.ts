import { readFileSync, readlinkSync } from "node:fs";
import { posix } from "node:path";

const MOST_LINKS = 40;
const REMOTE_MOUNT = /^\S+ (\S+) (?:nfs|cifs|smb|fuse|ceph|9p|afs|autofs|glusterfs|lustre)/gm;

/** Follows a path's links as far as they can be read. It never enters a network share, where a read may hang for good. */
export function realPath(path: string, shares = networkShares()): string {
  let pending = path.split("/");
  let reached = "/";
  for (let links = 0; pending.length > 0 && links < MOST_LINKS; ) {
    const next = posix.join(reached, pending.shift() ?? "");
    if (shares.includes(next)) return posix.join(next, ...pending);
    const target = readable(() => readlinkSync(next));
    if (target === undefined) reached = next;
    else {
      pending = [...posix.resolve(reached, target).split("/"), ...pending];
      reached = "/";
      links++;
    }
  }
  return posix.join(reached, ...pending);
}

export function networkShares(): string[] {
  const table = readable(() => readFileSync("/proc/self/mounts", "utf8")) ?? "";
  return [...table.matchAll(REMOTE_MOUNT)]
    .map(([, point = ""]) => point.replaceAll("\\040", " "))
    .filter((point) => point !== "/");
}

/** Nothing, for what is missing, closed to this user, or of another kind. */
export function readable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
