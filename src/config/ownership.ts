import { dirname } from "node:path";
import type { Step } from "./path-steps.ts";
import { shellWord } from "./shell-word.ts";

const GROUP_WRITES = 0o020;
const ALL_WRITE = 0o002;
const STICKY = 0o1000;

export interface Lookup {
  file: string;
  /** Nobody chose the file: it lay in the working directory. */
  byChance: boolean;
  /** The user that heal runs as. */
  uid: number;
  env: NodeJS.ProcessEnv;
  isMountPoint(path: string): boolean;
}

/** Why a stranger may have put the policy there. Whoever writes it chooses the commands that heal runs. */
export function ownershipProblem(
  steps: Iterable<Step>,
  { file, byChance, uid: ownUid, env, isMountPoint }: Lookup,
): { cause: string; cure: string } | undefined {
  const trusted = [0, ownUid, ...(ownUid === 0 && env.SUDO_UID ? [Number(env.SUDO_UID)] : [])];
  // Without the sticky bit, anyone can swap what is in a directory, and so all that lies below it.
  let swappable: string | undefined;
  for (const { path, uid, parent } of steps) {
    const shared = parent.mode & ALL_WRITE ? dirname(path) : swappable;
    if (!(parent.mode & STICKY)) swappable = shared;
    if (trusted.includes(uid)) continue;
    const subject = `${path === file ? "the policy" : path} belongs to another user (uid ${uid})`;
    if (shared && !isMountPoint(path)) {
      return {
        cause: `${subject}, and anyone may write to ${shared}, so a stranger may have put it there.`,
        cure: `If you trust it, move the policy out of ${shared}, or run: sudo chown -h ${ownUid} ${shellWord(path)}`,
      };
    }
    const placedByTrusted = trusted.includes(parent.uid) && !(parent.mode & GROUP_WRITES);
    // A pipeline chose its checkout, which in a job's container often belongs to the runner's user.
    if (byChance && path === file && !placedByTrusted && !env.CI && !isMountPoint(path)) {
      return {
        cause: `${subject}, and heal only came upon it in the working directory.`,
        cure: `If you trust it, name it: --policy ${shellWord(file)}. Otherwise run heal from another directory.`,
      };
    }
  }
  return undefined;
}
