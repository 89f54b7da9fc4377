import { runLoop } from "../reconcile/run.ts";
import { smart } from "../reconcile/smart.ts";
import { loopCommand, patienceFor } from "./loop.ts";
import type { GlobalOptions } from "./options.ts";

export function smartCommand(options: GlobalOptions): Promise<number> {
  return loopCommand("smart", options, (host, stop) =>
    runLoop(host, "smart", (run) => smart(run), stop, patienceFor(host)),
  );
}
