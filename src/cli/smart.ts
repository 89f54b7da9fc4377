import { runLoop } from "../reconcile/run.ts";
import { slowPass } from "../reconcile/smart.ts";
import { loopCommand } from "./loop.ts";
import type { GlobalOptions } from "./options.ts";

export function smartCommand(options: GlobalOptions): Promise<number> {
  return loopCommand("smart", options, (ports, stop) => runLoop(ports, slowPass(), { stop }));
}
