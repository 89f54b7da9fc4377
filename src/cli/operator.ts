import type { Policy } from "../model/policy.ts";
import { isWordLike, SHORTEST_SECRET } from "../model/secrets/words.ts";
import { type Scrub, scrubberOf } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import { SECOND } from "../model/time.ts";
import { systemClock } from "./clock.ts";

const ENGINE_PATIENCE_MS = 3 * SECOND;

/** Who is at the keyboard, for the audit log. */
export function operator(): string {
  return oneLine(
    process.env.SUDO_USER || process.env.USER || process.env.LOGNAME || `uid ${process.getuid?.()}`,
    40,
  );
}

/** What that person typed, fit to be stored, shown on the board and sent. */
export async function remarkOf(
  text: string,
  policy: Policy | undefined,
  maxLength?: number,
): Promise<string> {
  const scrub = scrubberOf(policy?.secrets ?? []);
  if (!text.split(/[.,:;]?(?:\s+|$)/).every((word) => word.length < SHORTEST_SECRET || isWordLike(word)))
    await learnFromContainers(scrub);
  return oneLine(scrub(text), maxLength);
}

/** A pause must also work while the engine is away or hangs, so this gives up soon. */
async function learnFromContainers(scrub: Scrub): Promise<void> {
  const { openEngine } = await import("./engine.ts");
  const inspectAll = async (): Promise<unknown> => openEngine(scrub).reader.snapshot((all) => all);
  await Promise.race([inspectAll().catch(() => undefined), systemClock.sleep(ENGINE_PATIENCE_MS)]);
}
