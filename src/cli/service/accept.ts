import { accept } from "../../reconcile/accept.ts";
import { runByHand } from "../../reconcile/by-hand.ts";
import { refuseRecursion, stopSignal } from "../loop.ts";
import { operator } from "../operator.ts";
import type { GlobalOptions } from "../options.ts";
import { print, printDone, printJson } from "../output.ts";
import { openService } from "./ports.ts";

export async function acceptCommand(options: GlobalOptions, [name]: string[]): Promise<number> {
  refuseRecursion();
  const { service, ports } = await openService("releases accept", name, options);
  const result = await runByHand("accept", ports, stopSignal(), (run) =>
    accept(run, service, operator(), ports.policy.limits.runMs),
  );
  if (result.kind === "refused") {
    const { reason, cure } = result;
    if (options.json)
      printJson({ dry_run: options.dryRun === true, service, accepted: null, reason, next: cure });
    else print([`Nothing of ${service} was accepted: ${reason}.`, `Next: ${cure}`]);
    return 1;
  }
  const { id, image, pageFaults } = result;
  const text = [
    `${image} is now the known-good release of ${service}.`,
    ...pageFaults.map((fault) => `Accepted with it: ${fault}`),
  ].join("\n");
  printDone(options, text, { service, accepted: { id, image }, page_faults: pageFaults });
  return 0;
}
