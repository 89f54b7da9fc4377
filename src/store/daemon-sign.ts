import { statSync, utimesSync } from "node:fs";
import type { DaemonSign, ProcessIdentity } from "../model/process.ts";
import { SECOND } from "../model/time.ts";
import type { StateDirectory } from "./directory.ts";
import { identifySelf, liveness } from "./process.ts";
import { readSealed, seal } from "./sealed.ts";

export const DAEMON_FILE = "daemon.json";
const BEAT_MS = SECOND;
const LONGEST_SILENCE_MS = 7 * SECOND;

interface Stored {
  process: ProcessIdentity;
  stopped?: boolean;
}

/**
 * Shows that the daemon lives, until the returned function is called. A beat only sets the file's time:
 * that needs no room on the disk, and shows a frozen daemon, or one in another container, too.
 */
export function keepDaemonSign(directory: StateDirectory): () => void {
  const process = identifySelf();
  let isWritten = false;
  const beat = (stopped?: true): void => {
    try {
      if (isWritten && !stopped) utimesSync(directory.path(DAEMON_FILE), new Date(), new Date());
      else directory.write(DAEMON_FILE, seal("daemon", { process, stopped } satisfies Stored));
      isWritten = true;
    } catch {
      // The next beat writes the file anew. A state that cannot be written has its own alarm.
      isWritten = false;
    }
  };
  beat();
  const timer = setInterval(beat, BEAT_MS).unref();
  return () => {
    clearInterval(timer);
    beat(true);
  };
}

/** Unset where no daemon has run. */
export function readDaemonSign(directory: StateDirectory, nowMs: number): DaemonSign | undefined {
  const stored = readSealed<Stored>(directory, DAEMON_FILE, "daemon");
  const atMs = statSync(directory.path(DAEMON_FILE), { throwIfNoEntry: false })?.mtimeMs;
  if (!stored || atMs === undefined) return undefined;
  if (stored.stopped) return { state: "stopped", atMs };
  if (liveness(stored.process) === "dead") return { state: "dead", atMs };
  return { state: Math.abs(nowMs - atMs) > LONGEST_SILENCE_MS ? "silent" : "running", atMs };
}
