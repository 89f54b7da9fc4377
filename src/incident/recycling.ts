import type { Container, Snapshot } from "../model/container.ts";
import type { ContainerHistory, Exit } from "../model/diagnosis.ts";
import { SECOND } from "../model/time.ts";

const EXITS_KEPT = 5;
/** A program that ends with 0 sooner than this has done no work: it has found no command, or gone to the background. */
const SHORTEST_BATCH_MS = 2 * SECOND;
/** An inspection and an event date one exit a little differently. */
const SAME_EXIT_MS = SECOND;

/** Adds the exits that this look shows. Docker forgets an exit code at the next start, and its events soon after. */
export function recentExits(
  container: Container,
  snapshot: Snapshot,
  known: Exit[] = [],
): Exit[] | undefined {
  if (container.restartCount === 0) return undefined;
  const seen: Exit[] = [];
  const note = (atMs: number, isZero: boolean, startedAtMs = 0): void => {
    seen.push({ atMs, clean: isZero && atMs - startedAtMs >= SHORTEST_BATCH_MS });
  };
  let startedAtMs: number | undefined;
  for (const { containerId, action, atMs, labels } of snapshot.history.events) {
    if (containerId !== container.id) continue;
    if (action === "start") startedAtMs = atMs;
    if (action === "die") note(atMs, labels.exitCode === "0", startedAtMs);
  }
  const { status, finishedAtMs, exitCode } = container;
  if (status === "restarting" && finishedAtMs) note(finishedAtMs, exitCode === 0, container.startedAtMs);

  const exits = known.filter(({ atMs }) => atMs <= snapshot.atMs + SAME_EXIT_MS);
  for (const exit of seen) {
    if (!exits.some(({ atMs }) => Math.abs(atMs - exit.atMs) < SAME_EXIT_MS)) exits.push(exit);
  }
  return exits.sort((a, b) => a.atMs - b.atMs).slice(-EXITS_KEPT);
}

/** Whether it ends with 0 after its work and leaves the next start to Docker. An odd crash in between does not change that. */
export function recycles({ exits = [] }: Pick<ContainerHistory, "exits">): boolean {
  return 2 * exits.filter(({ clean }) => clean).length > exits.length;
}
