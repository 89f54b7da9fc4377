import { learn } from "../loops/learn.ts";
import { runLoop } from "../loops/run.ts";
import { loopCommand, patienceFor } from "./loop.ts";
import type { GlobalOptions } from "./options.ts";

export function learnCommand(options: GlobalOptions): Promise<number> {
  return loopCommand("learn", options, (host, stop) =>
    runLoop(host, "learn", learn, stop, patienceFor(host)),
  );
}
