import { condense } from "../incident/condense.ts";
import type { Container } from "../model/container.ts";
import { HealError } from "../model/error.ts";
import { scrubberFor } from "../model/secrets.ts";
import type { Host } from "./host.ts";

/** A container's log, short and scrubbed. It only adds to a message, so failing to read it is no error. */
export async function condensedLog(
  { inventory, scrub, log }: Host,
  container: Container | undefined,
): Promise<string | undefined> {
  if (!container) return undefined;
  try {
    return condense(await inventory.log(container), scrubberFor(container, scrub)) || undefined;
  } catch (error) {
    if (!(error instanceof HealError)) throw error;
    log.info(error.problem);
    return undefined;
  }
}
