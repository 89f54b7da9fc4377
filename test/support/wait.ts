import { setTimeout as sleep } from "node:timers/promises";

type Falsy = false | 0 | "" | null | undefined;

/** Polls until `look` gives something truthy, and returns that. `what` completes "waiting for ...". */
export async function waitFor<T>(
  what: string,
  look: () => T | Falsy | Promise<T | Falsy>,
  timeoutMs = 45_000,
): Promise<T> {
  const deadlineMs = performance.now() + timeoutMs;
  // The last look may finish late, but one that hangs must not hide what was waited for.
  const abandoned = sleep(2 * timeoutMs, undefined, { ref: false });
  let cause: unknown;
  while (performance.now() < deadlineMs) {
    try {
      const found = await Promise.race([look(), abandoned]);
      if (found) return found;
    } catch (error) {
      cause = error;
    }
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}`, { cause });
}
