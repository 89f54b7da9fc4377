import { fork } from "node:child_process";
import { messageOf } from "../../model/error.ts";
import type { Log } from "../../model/log.ts";
import { formatSpan, MINUTE, SECOND } from "../../model/time.ts";
import type { BoardOptions } from "./options.ts";

const LONGEST_WAIT_MS = 5 * MINUTE;

/**
 * Keeps `heal board` running beside the daemon. As a process of its own, it can neither crash nor block a
 * loop. It ends when its channel to the daemon closes, so also after `kill -9`.
 */
export function keepBoard(options: BoardOptions, stateDir: string, log: Log): void {
  const { policy, port, listen, tokenFile, json } = options;
  const flags = Object.entries({
    policy,
    "state-dir": stateDir,
    port,
    listen,
    "token-file": tokenFile,
  }).flatMap(([name, value]) => (value ? [`--${name}=${value}`] : []));
  let waitMs = SECOND / 2;
  const start = (): void => {
    const startedMs = performance.now();
    let ended = false;
    const again = (why: string): void => {
      if (ended) return;
      ended = true;
      waitMs = performance.now() - startedMs > MINUTE ? SECOND : Math.min(2 * waitMs, LONGEST_WAIT_MS);
      log.warn(
        `The board has stopped (${why}). The loops go on, and it starts again in ${formatSpan(waitMs)}.`,
      );
      setTimeout(start, waitMs).unref();
    };
    try {
      // Detached, or a Ctrl-C meant for the daemon would count as the board's fault.
      fork(process.argv[1] ?? "", ["board", ...flags, ...(json ? ["--json"] : [])], {
        stdio: ["ignore", "inherit", "inherit", "ipc"],
        detached: true,
      })
        .on("error", (error) => again(error.message))
        .on("exit", (code, signal) => again(signal ?? `exit code ${code}`));
    } catch (error) {
      again(messageOf(error));
    }
  };
  start();
}
