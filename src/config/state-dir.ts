import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";

export const SYSTEM_STATE_DIR = "/var/lib/heal";

/** Never asks whether a directory can be written: a second choice would mean a second lock. */
export function chooseStateDir(options: {
  flag?: string;
  declared?: string;
  env: NodeJS.ProcessEnv;
}): string {
  const { flag, declared, env } = options;
  const named = flag || env.HEAL_STATE_DIR || declared;
  if (named) return resolve(named);
  if (process.getuid?.() === 0 || existsSync(SYSTEM_STATE_DIR)) return SYSTEM_STATE_DIR;
  // The XDG specification says to ignore a relative path.
  if (env.XDG_STATE_HOME && isAbsolute(env.XDG_STATE_HOME)) return join(env.XDG_STATE_HOME, "heal");
  return resolve(env.HOME || homedir(), ".local/state/heal");
}
