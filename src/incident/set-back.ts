import type { Container, EngineEvent, Snapshot } from "../model/container.ts";
import type { ContainerHistory, Ending, ServiceHistory } from "../model/diagnosis.ts";
import { SECOND } from "../model/time.ts";

// After the clock was set back, timers restart, and an exit that cannot be explained goes to a person.

/** The engine's clock may be this far from heal's without its showing. */
const CLOCKS_DIFFER_MS = 2 * SECOND;

const TIMERS = [
  "missingSinceMs",
  "failingSinceMs",
  "passedAtMs",
  "answersSinceMs",
  "failedAtMs",
  "graceFromMs",
  "waitingSinceMs",
  "provenAtMs",
  "recoveredAtMs",
  "wrongSinceMs",
  "pathSinceMs",
  "movedAtMs",
  "canaryCuredAtMs",
] as const;

/** What came earlier has a date that is later by more than two clocks differ, so the clock was set back in between. */
export function liesAhead(instantMs: number, ofMs: number): boolean {
  return instantMs - ofMs > CLOCKS_DIFFER_MS;
}

/** A timer that began in the future begins now. What is compared with the engine's own times keeps its date. */
export function restartTimers(memory: ServiceHistory, nowMs: number): ServiceHistory {
  const restart = (ms: number | undefined): number | undefined => ms && Math.min(ms, nowMs);
  const ahead = TIMERS.filter((key) => (memory[key] ?? 0) > nowMs);
  const sightings = Object.entries(memory.sightings ?? {});
  if (ahead.length === 0 && sightings.every(([, { seenAtMs }]) => seenAtMs <= nowMs)) return memory;

  const restarted = (sighting: ContainerHistory): ContainerHistory => ({
    ...sighting,
    seenAtMs: Math.min(sighting.seenAtMs, nowMs),
    pausedAtMs: restart(sighting.pausedAtMs),
    stoppingSinceMs: restart(sighting.stoppingSinceMs),
    restartsAtMs: sighting.restartsAtMs.map((ms) => Math.min(ms, nowMs)),
  });
  return {
    ...memory,
    ...Object.fromEntries(ahead.map((key) => [key, nowMs])),
    sightings: memory.sightings && Object.fromEntries(sightings.map(([id, each]) => [id, restarted(each)])),
  };
}

/** The verdict on an exit whose dates the clock has put out of order. Only a stop at that very moment explains it. */
export function afterSetBack(
  { id, exitCode, startedAtMs = 0, finishedAtMs = 0 }: Container,
  { atMs: nowMs, history }: Snapshot,
): Ending | undefined {
  if (!finishedAtMs || !(liesAhead(startedAtMs, finishedAtMs) || liesAhead(finishedAtMs, nowMs)))
    return undefined;
  const isItsStop = ({ containerId, action, atMs }: EngineEvent): boolean =>
    containerId === id && action === "stop" && Math.abs(atMs - finishedAtMs) <= CLOCKS_DIFFER_MS;
  return history.events.some(isItsStop)
    ? { cause: "stopped", reason: "stopped by an operator (docker stop)" }
    : {
        cause: "undecided",
        reason: `exited with code ${exitCode}, and since the clock was set back heal cannot tell whether someone stopped it`,
      };
}

/** A container that started in the future is as old as heal's first look at it since. */
export function redateContainer(container: Container, { sinceMs }: ContainerHistory): Container {
  const key = container.startedAtMs === undefined ? "createdAtMs" : "startedAtMs";
  return sinceMs === undefined || sinceMs === container[key] ? container : { ...container, [key]: sinceMs };
}
