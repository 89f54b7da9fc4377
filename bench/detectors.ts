import type { Detection, Series } from "../src/model/series.ts";
import { diskFilling } from "../src/trends/detectors/disk.ts";
import { latencyRise } from "../src/trends/detectors/latency.ts";
import { memoryLeak } from "../src/trends/detectors/memory.ts";
import { mean, median } from "../src/trends/detectors/statistics.ts";
import type { Figure } from "./figure.ts";
import { type Subject, type Synthetic, synthetic } from "./synthetic.ts";

/** Seeds below this one are for tuning. Tune on these, and the figures mean nothing. */
const FIRST_HELD_OUT_SEED = 1_000_000;
const SERIES = 2500;
const LEAST_FOUND_PERCENT = 95;
const MOST_FALSE_PERCENT = 1;
const SLOWEST_CALL_MS = 1;

const DETECTORS: Record<Subject, (series: Series, limit: number) => Detection | undefined> = {
  memory: memoryLeak,
  disk: (series, limit) => diskFilling(series, limit, "space"),
  latency: latencyRise,
};

export interface Trial extends Synthetic {
  /** The first pass that raised an alarm; for a faulty series, the first since the fault began. */
  alarmAtMs: number | undefined;
}

/** Judges the series as passes meet it: one more sample each time. */
export function trial(seed: number): Trial {
  const made = synthetic(seed);
  const { subject, series, limit, fault } = made;
  const alarm = series.find(
    ({ atMs }, index) =>
      atMs >= (fault?.fromMs ?? 0) && DETECTORS[subject](series.slice(0, index + 1), limit),
  );
  return { ...made, alarmAtMs: alarm?.atMs };
}

export function benchDetectors(): Figure[] {
  const trials = Array.from({ length: SERIES }, (_, index) => trial(FIRST_HELD_OUT_SEED + index));
  const bySubject = Object.keys(DETECTORS).flatMap((name) =>
    rates(
      name,
      trials.filter(({ subject }) => subject === name),
    ).map(informative),
  );
  return [...rates("all", trials), ...bySubject, informative(warning(trials)), speed(trials)];
}

function rates(name: string, trials: Trial[]): Figure[] {
  const [faulty, sound] = [trials.filter(({ fault }) => fault), trials.filter(({ fault }) => !fault)];
  const alarmed = (some: Trial[]): number =>
    (100 * some.filter(({ alarmAtMs }) => alarmAtMs !== undefined).length) / some.length;
  return [
    {
      name: `Degradations found, ${name} (${faulty.length} series)`,
      value: rounded(alarmed(faulty)),
      unit: "%",
      target: `${LEAST_FOUND_PERCENT} or more`,
      met: alarmed(faulty) >= LEAST_FOUND_PERCENT,
    },
    {
      name: `False alarms, ${name} (${sound.length} series)`,
      value: rounded(alarmed(sound)),
      unit: "%",
      target: `${MOST_FALSE_PERCENT} or fewer`,
      met: alarmed(sound) <= MOST_FALSE_PERCENT,
    },
  ];
}

function warning(trials: Trial[]): Pick<Figure, "name" | "value" | "unit"> {
  const left = trials.flatMap(({ subject, fault, alarmAtMs }) =>
    subject === "memory" && fault && alarmAtMs !== undefined
      ? [(100 * (fault.untilMs - alarmAtMs)) / (fault.untilMs - fault.fromMs)]
      : [],
  );
  return {
    name: "Median share of a leak's course left when reported",
    value: rounded(median(left)),
    unit: "%",
  };
}

function speed(trials: Trial[]): Figure {
  const timesMs = trials
    .filter(({ subject, fault }) => subject === "memory" && !fault)
    .map(({ series, limit }) => {
      const startMs = performance.now();
      memoryLeak(series, limit);
      return performance.now() - startMs;
    });
  return {
    name: "Mean time to judge 288 samples for a leak",
    value: rounded(mean(timesMs)),
    unit: "ms",
    target: `under ${SLOWEST_CALL_MS}`,
    met: mean(timesMs) < SLOWEST_CALL_MS,
  };
}

/** The targets are for the whole set; its parts are shown so that the whole hides none of them. */
function informative(figure: Pick<Figure, "name" | "value" | "unit">): Figure {
  return { ...figure, target: "none", met: true };
}

function rounded(value: number): number {
  return Number(value.toFixed(2));
}
