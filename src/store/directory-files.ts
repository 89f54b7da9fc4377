import { randomBytes } from "node:crypto";
import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsyncSync,
  futimesSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { HOUR } from "../model/time.ts";
import { tolerating } from "./directory-errors.ts";

const { O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_RDONLY, O_WRONLY } = constants;
const NOT_OURS_TO_CHANGE = ["EPERM", "EINVAL", "ENOTSUP"];
const DRAFT = /^\.draft-[0-9a-f]{16}$/;

/** Who may use what heal makes. The state directory's own owner and mode decide it. */
export interface Access {
  shared: boolean;
  uid: number;
  gid: number;
}

export function accessOf(root: string): Access {
  const { mode, uid, gid } = statSync(root);
  return { shared: (mode & 0o020) !== 0, uid, gid };
}

/** Sets owner and mode through the descriptor, so that neither the umask nor a swapped link has a say. */
export function conform(fd: number, access: Access): void {
  const found = fstatSync(fd);
  const asRoot = process.geteuid?.() === 0;
  const uid = asRoot ? access.uid : found.uid;
  const gid = asRoot || access.shared ? access.gid : found.gid;
  if (uid !== found.uid || gid !== found.gid) tolerating(NOT_OURS_TO_CHANGE, () => fchownSync(fd, uid, gid));

  const [fileMode, folderMode] = access.shared ? [0o660, 0o2770] : [0o600, 0o700];
  const mode = found.isDirectory() ? folderMode : fileMode;
  if ((found.mode & 0o7777) === mode) return;
  // In two steps, because systemd's RestrictSUIDSGID refuses the setgid bit.
  for (const step of new Set([mode & 0o777, mode]))
    tolerating(NOT_OURS_TO_CHANGE, () => fchmodSync(fd, step));
}

export function withFile<T>(path: string, flags: number, work: (fd: number) => T): T {
  const fd = openSync(path, flags, 0o600);
  try {
    return work(fd);
  } finally {
    closeSync(fd);
  }
}

export function syncFolder(path: string): void {
  // Some network and FUSE file systems cannot sync a folder.
  withFile(path, O_RDONLY | O_DIRECTORY, (fd) => tolerating(["EINVAL", "ENOTSUP"], () => fsyncSync(fd)));
}

/** Also mends a folder whose maker was killed before it had set the mode. */
export function ensureFolder(path: string, access: Access): void {
  tolerating(["EEXIST"], () => {
    mkdirSync(path, 0o700);
    syncFolder(dirname(path));
  });
  withFile(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW, (fd) => conform(fd, access));
}

/** Not write-file-atomic: that ignores a short write, so a nearly full disk gets half a file renamed into place. */
export function replaceFile(path: string, data: Buffer, access: Access, modified?: Date): void {
  const draft = join(dirname(path), `.draft-${randomBytes(8).toString("hex")}`);
  try {
    withFile(draft, O_WRONLY | O_CREAT | O_EXCL, (fd) => {
      conform(fd, access);
      for (let done = 0; done < data.length; ) done += writeSync(fd, data, done);
      if (modified) futimesSync(fd, modified, modified);
      fsyncSync(fd);
    });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  syncFolder(dirname(path));
}

export function isDraft(name: string): boolean {
  return DRAFT.test(name);
}

/** Removes what killed writers left. A young draft may belong to a live one. */
export function sweepDrafts(folder: string, nowMs: number): void {
  tolerating(["ENOENT", "EACCES", "EPERM"], () => {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) sweepDrafts(path, nowMs);
      else if (isDraft(entry.name) && nowMs - lstatSync(path).mtimeMs > HOUR) rmSync(path, { force: true });
    }
  });
}
