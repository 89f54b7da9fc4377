import { learn } from "../reconcile/learn.ts";
import { runLoop } from "../reconcile/run.ts";
import { loopCommand, patienceFor } from "./loop.ts";
import type { GlobalOptions } from "./options.ts";

export function learnCommand(options: GlobalOptions): Promise<number> {
  return loopCommand("learn", options, (host, stop) =>
    runLoop(host, "learn", learn, stop, patienceFor(host)),
  );
}
