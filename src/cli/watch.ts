import { runLoop } from "../reconcile/run.ts";
import { WATCHDOG } from "../reconcile/watchdog.ts";
import { loopCommand } from "./loop.ts";
import type { GlobalOptions } from "./options.ts";

export function watchCommand(options: GlobalOptions): Promise<number> {
  return loopCommand("watch", options, (ports, stop) => runLoop(ports, WATCHDOG, { stop }));
}
