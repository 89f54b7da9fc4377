import { LEARNING } from "../reconcile/learn.ts";
import { runLoop } from "../reconcile/run.ts";
import { loopCommand } from "./loop.ts";
import type { GlobalOptions } from "./options.ts";

export function learnCommand(options: GlobalOptions): Promise<number> {
  return loopCommand("learn", options, (ports, stop) => runLoop(ports, LEARNING, { stop }));
}
