import type { Container } from "../model/container.ts";
import type { ContainerHistory, ServiceHistory } from "../model/diagnosis.ts";

// After the clock was set back, what lies in the future would count as young until the clock caught up.

const INSTANTS = [
  "missingSinceMs",
  "failingSinceMs",
  "passedAtMs",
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

/** Where the last look lies in the future, moves what it saw back, as if no time had passed since. */
export function redateMemory(memory: ServiceHistory, nowMs: number): ServiceHistory {
  const sightings = Object.entries(memory.sightings ?? {});
  const aheadMs =
    Math.max(...INSTANTS.map((key) => memory[key] ?? 0), ...sightings.map(([, each]) => each.seenAtMs)) -
    nowMs;
  if (aheadMs <= 0) return memory;

  const back = (ms: number | undefined): number | undefined => ms && ms - aheadMs;
  // What is compared with the engine's own times, such as a stop's signal, keeps its date.
  const moved = (sighting: ContainerHistory): ContainerHistory => ({
    ...sighting,
    seenAtMs: sighting.seenAtMs - aheadMs,
    sinceMs: back(sighting.sinceMs),
    pausedAtMs: back(sighting.pausedAtMs),
    stoppingSinceMs: back(sighting.stoppingSinceMs),
    restartsAtMs: sighting.restartsAtMs.map((ms) => ms - aheadMs),
  });
  return {
    ...memory,
    ...Object.fromEntries(INSTANTS.map((key) => [key, back(memory[key])])),
    sightings: memory.sightings && Object.fromEntries(sightings.map(([id, each]) => [id, moved(each)])),
  };
}

/** The container with the age that heal has seen it reach. */
export function redateContainer(container: Container, { sinceMs }: ContainerHistory): Container {
  const key = container.startedAtMs === undefined ? "createdAtMs" : "startedAtMs";
  return sinceMs === undefined || sinceMs === container[key] ? container : { ...container, [key]: sinceMs };
}
