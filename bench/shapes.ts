import { DAY, HOUR, MINUTE } from "../src/model/time.ts";
import type { Random } from "./random.ts";

/** From 0 to 1 over time. A shape is asked in order of time, and may keep state. */
export type Shape = (atMs: number) => number;
export type ShapeMaker = (random: Random) => Shape;

export const flat: ShapeMaker = () => () => 0;

export const warmUp: ShapeMaker = (random) => {
  const constantMs = random.logBetween(5 * MINUTE, 6 * HOUR);
  return (atMs) => 1 - Math.exp(-atMs / constantMs);
};

/** A bounded cache that fills at a steady rate: a leak in all but its end. */
export const cacheFill: ShapeMaker = (random) => {
  const fullAtMs = random.logBetween(10 * MINUTE, 12 * HOUR);
  return (atMs) => Math.min(1, atMs / fullAtMs);
};

export const daily: ShapeMaker = (random) => {
  const phase = random.between(0, 1);
  return (atMs) => (1 - Math.cos(2 * Math.PI * (atMs / DAY + phase))) / 2;
};

export const sawtooth: ShapeMaker = (random) => {
  const periodMs = random.logBetween(MINUTE, 6 * HOUR);
  let [startMs, lengthMs] = [-random.between(0, periodMs), periodMs];
  return (atMs) => {
    while (atMs >= startMs + lengthMs) {
      startMs += lengthMs;
      lengthMs = periodMs * random.between(0.8, 1.2);
    }
    return (atMs - startMs) / lengthMs;
  };
};

export const steps: ShapeMaker = (random) => {
  const instants = Array.from({ length: Math.floor(random.between(1, 4)) }, () => random.between(0, 3 * DAY));
  return (atMs) => instants.filter((stepMs) => stepMs <= atMs).length / instants.length;
};

export const spikes: ShapeMaker = (random) => {
  const everyMs = random.logBetween(3 * HOUR, DAY);
  let [startMs, lengthMs, height] = [0, 0, 0];
  return (atMs) => {
    while (atMs >= startMs + lengthMs) {
      startMs += lengthMs + everyMs * random.between(0.1, 2);
      [lengthMs, height] = [random.between(MINUTE, 40 * MINUTE), random.between(0.3, 1)];
    }
    return atMs >= startMs ? height : 0;
  };
};

/** Drifts without direction, and forgets where it was within hours. */
export const wander: ShapeMaker = (random) => {
  const memoryMs = random.logBetween(HOUR, 12 * HOUR);
  let [lastMs, level] = [0, random.normal()];
  return (atMs) => {
    const kept = Math.exp((lastMs - atMs) / memoryMs);
    [lastMs, level] = [atMs, level * kept + random.normal() * Math.sqrt(1 - kept ** 2)];
    return Math.min(1, Math.max(0, 0.5 + level / 6));
  };
};

/** Written at a steady rate, kept for a while and deleted, every night. */
export const backup: ShapeMaker = (random) => {
  const offsetMs = random.between(0, DAY);
  const [writeMs, keptMs] = [random.between(10 * MINUTE, 3 * HOUR), random.between(0, 6 * HOUR)];
  return (atMs) => {
    const sinceMs = (atMs + offsetMs) % DAY;
    return sinceMs > writeMs + keptMs ? 0 : Math.min(1, sinceMs / writeMs);
  };
};

export function blend(...makers: ShapeMaker[]): ShapeMaker {
  return (random) => {
    const shapes = makers.map((make) => make(random));
    return (atMs) => shapes.reduce((total, shape) => total + shape(atMs), 0) / shapes.length;
  };
}
