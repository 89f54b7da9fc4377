import { runLoop } from "../loops/run.ts";
import { watch } from "../loops/watchdog.ts";
import { loopCommand } from "./loop.ts";
import type { GlobalOptions } from "./options.ts";

export function watchCommand(options: GlobalOptions): Promise<number> {
  return loopCommand("watch", options, (host, stop) => runLoop(host, "watch", watch, stop));
}
