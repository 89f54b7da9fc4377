import type { Log } from "../model/log.ts";
import { keepDaemonSign } from "../store/daemon-sign.ts";
import type { StateDirectory } from "../store/directory.ts";
import { HistoryRecorder } from "../store/history/recorder.ts";

const recorders = new WeakMap<StateDirectory, HistoryRecorder>();

/** One for the life of the process, also across reloads. However the process exits, it saves what is left. */
export function recorderOf(directory: StateDirectory, log: Log): HistoryRecorder {
  const known = recorders.get(directory);
  if (known) return known;
  const recorder = new HistoryRecorder(directory, (text) => log.warn(text));
  recorders.set(directory, recorder);
  process.once("exit", recorder.flush);
  return recorder;
}

/** Tells `heal status`, the board and the history that a daemon keeps watch, until the returned function is called. */
export function announceDaemon(directory: StateDirectory, intervalMs: number, log: Log): () => void {
  recorderOf(directory, log).watch = { everyMs: intervalMs, sinceMs: Date.now() };
  return keepDaemonSign(directory);
}
