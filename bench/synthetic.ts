import type { Series } from "../src/model/series.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../src/model/time.ts";
import { type Random, seeded } from "./random.ts";
import * as shapes from "./shapes.ts";

export type Subject = "memory" | "disk" | "latency";

export interface Synthetic {
  subject: Subject;
  family: string;
  /** A faulty series ends with the last sample before exhaustion, or before a slowdown is two hours old. */
  series: Series;
  limit: number;
  fault?: { fromMs: number; untilMs: number };
}

interface Family {
  subject: Subject;
  name: string;
  shape: shapes.ShapeMaker;
  faulty: boolean;
}

const SAMPLES = 288;
const USUAL_INTERVAL_MS = 15 * MINUTE;
const SLOWDOWN_DEADLINE_MS = 2 * HOUR;
const LIMITS = { memory: 2 ** 30, disk: 100 * 2 ** 30 };

const { flat, warmUp, cacheFill, daily, sawtooth, steps, spikes, wander, backup, blend } = shapes;
const mixed = blend(warmUp, daily, sawtooth, spikes);

function families(subject: Subject, faulty: boolean, named: Record<string, shapes.ShapeMaker>): Family[] {
  return Object.entries(named).map(([name, shape]) => ({ subject, name, shape, faulty }));
}

const FAMILIES = [
  ...families("memory", false, { flat, warmUp, cacheFill, daily, sawtooth, steps, spikes, wander, mixed }),
  ...families("memory", true, { flat, warmUp, daily, sawtooth, spikes, mixed }),
  ...families("disk", false, { backup, steps, wander }),
  ...families("disk", true, { flat, backup }),
  ...families("latency", false, { daily, spikes, wander }),
  ...families("latency", true, { flat, daily }),
];

export function synthetic(seed: number): Synthetic {
  const family = FAMILIES[seed % FAMILIES.length] as Family;
  const random = seeded(seed);
  return family.subject === "latency"
    ? latency(family, random)
    : usage(family, LIMITS[family.subject], random);
}

/** Jittered, with a pass skipped now and then; one series in five has a gap of hours. */
function instants(intervalMs: number, random: Random): number[] {
  const gapAt = random.chance(0.2) ? Math.floor(random.between(0, SAMPLES)) : -1;
  let slotMs = 0;
  return Array.from({ length: SAMPLES }, (_, index) => {
    slotMs += random.chance(0.01) ? 2 * intervalMs : intervalMs;
    if (index === gapAt) slotMs += intervalMs * random.between(4, 24);
    return Math.round(slotMs - intervalMs * random.between(0.9, 1));
  });
}

function usage({ subject, name, shape, faulty }: Family, limit: number, random: Random): Synthetic {
  const fastMs = random.chance(0.5) ? MINUTE : 5 * SECOND;
  const intervalMs = random.chance(0.8) ? USUAL_INTERVAL_MS : fastMs;
  const times = instants(intervalMs, random);
  const swing = random.between(0.05, 0.4);
  const base = random.between(0.05, 0.85 - swing);
  const noise = random.logBetween(0.001, subject === "memory" ? 0.02 : 0.003);
  const background = shape(random);
  // From 12 samples to 200 until the leak alone would use up what the base leaves free.
  const fillMs = intervalMs * random.logBetween(12, 200);
  const fromMs = random.chance(0.3) ? 0 : random.between(0, 250 * intervalMs - fillMs);
  const all = times.map((atMs) => {
    const leaked = faulty ? ((1 - base) * Math.max(0, atMs - fromMs)) / fillMs : 0;
    const share = base + swing * background(atMs) + leaked + noise * random.normal();
    return { atMs, value: limit * Math.max(0, share) };
  });
  const end = all.findIndex(({ value }) => value >= limit);
  const series = end < 0 ? all : all.slice(0, end);
  const fault = { fromMs, untilMs: all.at(end)?.atMs ?? fromMs };
  return { subject, family: name, series, limit, ...(faulty && { fault }) };
}

function latency({ subject, name, shape, faulty }: Family, random: Random): Synthetic {
  const times = instants(USUAL_INTERVAL_MS, random);
  const [baseMs, scatter] = [random.logBetween(20, 800), random.between(0.05, 0.4)];
  const swing = shape === spikes ? random.between(3, 30) : random.between(0.2, 2);
  const background = shape(random);
  const fromMs = faulty ? random.between(6 * HOUR, 2.5 * DAY) : Number.POSITIVE_INFINITY;
  const [factor, untilMs] = [random.logBetween(4, 30), fromMs + SLOWDOWN_DEADLINE_MS];
  const series = times
    .filter((atMs) => atMs <= untilMs)
    .map((atMs) => {
      const soundMs = baseMs * (1 + swing * background(atMs)) * Math.exp(scatter * random.normal());
      return { atMs, value: atMs >= fromMs ? factor * soundMs : soundMs };
    });
  const limit = Number.POSITIVE_INFINITY;
  return { subject, family: name, series, limit, ...(faulty && { fault: { fromMs, untilMs } }) };
}
