import { execFile } from "node:child_process";
import type { Log } from "../model/log.ts";

/** Speaks systemd's notify protocol where systemd listens. Node cannot write to its datagram socket itself. */
export function systemdWatchdog(env: NodeJS.ProcessEnv, log: Log): { ready(): void; alive(): void } {
  const everyMs = Number(env.WATCHDOG_USEC) / 1000 / 4;
  let lastMs = Number.NEGATIVE_INFINITY;
  const send = (state: string): void => {
    if (!env.NOTIFY_SOCKET) return;
    execFile(
      "systemd-notify",
      [state],
      { timeout: 10_000 },
      (error) => error && log.warn(`Could not tell systemd ${state}: ${error.message}`),
    );
  };
  return {
    ready: () => send("READY=1"),
    alive: () => {
      if (!(performance.now() - lastMs >= everyMs)) return;
      lastMs = performance.now();
      send("WATCHDOG=1");
    },
  };
}
