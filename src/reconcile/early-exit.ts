import { containersOf } from "../incident/selection.ts";
import type { Snapshot } from "../model/container.ts";
import type { Selector } from "../model/policy.ts";
import { type Clock, SECOND } from "../model/time.ts";

const YOUNG_MS = 5 * SECOND;
const POLL_MS = 200;

interface Looking<T> {
  selector: Selector;
  clock: Clock;
  snapshot(): Promise<Snapshot>;
  examine(snapshot: Snapshot, abandoned: AbortSignal): Promise<T>;
}

/**
 * Examines a service, and begins again if a container that has only just started exits meanwhile.
 * A probe of its dead address would otherwise hold up the look until its timeout.
 */
export async function examineYoung<T>(first: Snapshot, looking: Looking<T>): Promise<T> {
  const { selector, clock, snapshot, examine } = looking;
  const abandon = new AbortController();
  const examined = examine(first, abandon.signal);
  const young = containersOf(selector, first).filter(
    ({ status, startedAtMs = 0 }) => status === "running" && Math.abs(first.atMs - startedAtMs) < YOUNG_MS,
  );
  if (young.length === 0) return examined;

  const done = new AbortController();
  const end = (): void => done.abort();
  examined.then(end, end);
  for (let polls = 0; polls < YOUNG_MS / POLL_MS; polls++) {
    await clock.sleep(POLL_MS, done.signal);
    if (done.signal.aborted) break;
    const next = await snapshot();
    const hasExited = young.some(({ id, restartCount }) => {
      const now = next.inspected.get(id);
      return now && (now.status === "exited" || now.restartCount > restartCount);
    });
    if (!hasExited) continue;
    abandon.abort();
    return examineYoung(next, looking);
  }
  return examined;
}
