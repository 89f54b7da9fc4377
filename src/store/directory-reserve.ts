import { randomBytes } from "node:crypto";
import {
  constants,
  existsSync,
  fstatSync,
  futimesSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  statfsSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import { fingerprint } from "../model/fingerprint.ts";
import { tolerating } from "./directory-errors.ts";
import { type Access, accessOf, replaceFile, withFile } from "./directory-files.ts";

// What is made ahead of time, so that heal can still work and call for help on a full disk.

const RESERVE_BYTES = 4 * 1024 * 1024;
/** Well above the reserve itself, or the next run would take back the room that a release made. */
const AMPLE_BYTES = 4 * RESERVE_BYTES;
const NO_ROOM = ["ENOSPC", "EDQUOT"];
const NOWHERE = "/proc/heal-alarm";
const VERSION_LINE = '{"v":1}\n';
const SENT_LINE = '{"v":1,"sent":true}\n';

export function ensureReserve(path: string, access: Access): void {
  if (existsSync(path)) return;
  const { bavail, bsize } = statfsSync(dirname(path));
  if (bavail * bsize < AMPLE_BYTES) return;
  // Random, because a compressing file system would give zeroes no room.
  const filling = randomBytes(RESERVE_BYTES);
  filling.write(VERSION_LINE);
  tolerating(NO_ROOM, () => replaceFile(path, filling, access));
}

export function ensureAlarm(path: string, access: Access): void {
  if (!existsSync(path)) resetAlarm(path, access);
}

export function resetAlarm(path: string, access: Access): void {
  tolerating(NO_ROOM, () => replaceFile(path, Buffer.from(VERSION_LINE), access, new Date(0)));
}

/** By its text, since a copy of the directory has new times. */
export function hasAlarmed(path: string): boolean {
  return tolerating(["ENOENT"], () => readFileSync(path, "utf8")) === SENT_LINE;
}

/** The file's mtime is the last alarm, or 0 for none: setting it takes no room. Unset where it cannot be set. */
export function claimAlarm(path: string, nowMs: number, everyMs: number): boolean | undefined {
  try {
    return withFile(path, constants.O_WRONLY | constants.O_NOFOLLOW, (fd) => {
      const lastMs = fstatSync(fd).mtime.getTime();
      if (lastMs !== 0 && Math.abs(nowMs - lastMs) < everyMs) return false;
      // Only the owner may name a time. For the rest of the group, a write in place sets the present.
      tolerating(NO_ROOM, () => writeSync(fd, SENT_LINE, 0));
      tolerating(["EPERM"], () => futimesSync(fd, new Date(nowMs), new Date(nowMs)));
      return true;
    });
  } catch {
    return undefined;
  }
}

/**
 * Where a read-only directory's alarm is remembered: in memory, in a folder of this user's alone. Where there can be
 * none, it gives a path that cannot be opened.
 */
export function spareFile(root: string, name: string, create = false): string {
  const folder = `/dev/shm/heal-${process.geteuid?.()}`;
  const path = `${folder}/${name}-${fingerprint(root)}`;
  try {
    if (create) mkdirSync(folder, { recursive: true, mode: 0o700 });
    const found = lstatSync(folder);
    if (!found.isDirectory() || found.uid !== process.geteuid?.() || found.mode & 0o077) return NOWHERE;
    if (create) ensureAlarm(path, accessOf(folder));
    return path;
  } catch {
    return NOWHERE;
  }
}
