import type { Series } from "../src/model/series.ts";
import { DAY, HOUR, MINUTE, SECOND } from "../src/model/time.ts";
import { latencyRise } from "../src/trends/detectors/latency.ts";
import { median } from "../src/trends/detectors/statistics.ts";
import { SeriesStore } from "../src/trends/series-store.ts";
import { type Figure, figure } from "./figure.ts";
import { firstFound, type Look, looksAt, type Replay, restartAbove } from "./memory-replay.ts";
import { type Random, seeded } from "./random.ts";
import { heldAt, interpolatedAt, readTraces, type Trace } from "./traces.ts";

const PASS_MS = 15 * MINUTE;
const DRIVERS = ["timer", "daemon"] as const;
const FAULTS_A_TRACE = 6;
const LEAST_CAUGHT_PERCENT = 95;
/** A bound that memory never passes, which leaves the forecast alone to act. */
const NO_BOUND = restartAbove(1);
const USUAL_BOUND = restartAbove(0.9);

type Setting = Pick<Replay, "driver" | "watch">;

/** The detectors on real series. docs/figures.md has the method. */
export function benchRealTraces(folder: string): Figure[] {
  const parts = (name: string): [string, Trace[]][] => {
    const traces = readTraces(folder, name);
    return [
      [`${name}, tuned on`, traces.filter(({ heldOut }) => !heldOut)],
      [`${name}, held out`, traces.filter(({ heldOut }) => heldOut)],
    ];
  };
  return [
    ...[...parts("pods"), ...parts("vms")].flatMap(([name, traces]) => [
      ...soundMemory(name, traces),
      ...leaks(name, traces),
    ]),
    ...readTraces(folder, "processes").map(processFigure),
    ...latency("latency", readTraces(folder, "latency")),
  ];
}

function soundMemory(name: string, traces: Trace[]): Figure[] {
  const unit = `of ${traces.length}`;
  const count = (wrong: Look[][], holds: (look: Look) => boolean): number =>
    wrong.filter((looks) => looks.some(holds)).length;
  const isFound = ({ verdict }: Look): boolean => verdict === "found";
  const passesBound = ({ series, limit }: Trace): boolean => series.some(({ value }) => value >= 0.9 * limit);
  return DRIVERS.flatMap((driver) => {
    const watched = traces.map((trace) => wrongLooks(trace, { driver, watch: NO_BOUND }));
    const bounded = traces
      .filter(passesBound)
      .map((trace) => wrongLooks(trace, { driver, watch: USUAL_BOUND }));
    const byForecast = bounded.filter((looks) => looks.find(isFound)?.forecast).length;
    const unwatched = traces.map((trace) => wrongLooks(trace, { driver }));
    return [
      figure(`${name}, ${driver}: wrongly restarted`, count(watched, isFound), unit, 0),
      figure(`${name}, ${driver}: the same under a bound of 90%`, byForecast, unit, 0),
      figure(
        `${name}, ${driver}: restarted by that bound itself`,
        count(bounded, isFound) - byForecast,
        unit,
      ),
      figure(`${name}, ${driver}: with no policy, woke a person`, count(unwatched, isFound), unit),
      figure(
        `${name}, ${driver}: a leak wrongly noted`,
        count(unwatched, ({ sentence }) => sentence.includes("grew")),
        unit,
      ),
    ];
  });
}

/** The looks that found fault, although memory then stayed under 98% of the limit for six hours. */
function wrongLooks({ series, limit }: Trace, setting: Setting): Look[] {
  const bytesAt = (atMs: number): number => interpolatedAt(series, atMs);
  const brinks = series.filter(({ value }) => value >= 0.98 * limit);
  return [...looksAt({ bytesAt, limit, untilMs: endOf(series), ...setting })].filter(
    (look) =>
      look.verdict !== "clear" &&
      look.value < 0.98 * limit &&
      !brinks.some(({ atMs }) => atMs >= look.atMs && atMs <= look.atMs + 6 * HOUR),
  );
}

function leaks(name: string, traces: Trace[]): Figure[] {
  const caught = (what: string, fromMs: number, toMs: number, setting: Setting, least?: number): Figure => {
    const random = seeded(1);
    const trials = traces.flatMap((trace) =>
      Array.from(
        { length: FAULTS_A_TRACE },
        () => withLeak(trace, random.between(fromMs, toMs), random) ?? [],
      ).flat(),
    );
    const value =
      (100 * trials.filter((trial) => firstFound({ ...trial, ...setting })).length) / trials.length;
    const target = least ? `${least} or more` : "none";
    return {
      name: `${name}, ${setting.driver}: ${what}`,
      value,
      unit: `% of ${trials.length}`,
      target,
      met: value >= (least ?? 0),
    };
  };
  return [
    ...DRIVERS.flatMap((driver) => [
      caught(
        "leaks of 6 to 24 h caught",
        6 * HOUR,
        DAY,
        { driver, watch: USUAL_BOUND },
        LEAST_CAUGHT_PERCENT,
      ),
      caught("the same with no bound", 6 * HOUR, DAY, { driver, watch: NO_BOUND }),
    ]),
    caught(
      "leaks of 90 min caught",
      90 * MINUTE,
      90 * MINUTE,
      { driver: "daemon", watch: USUAL_BOUND },
      LEAST_CAUGHT_PERCENT,
    ),
  ];
}

/** Adds a leak that alone would use up what is free in `fillMs`. The replay ends 10 s before the sum is at the limit. */
function withLeak(
  { series, limit }: Trace,
  fillMs: number,
  random: Random,
): Omit<Replay, "driver"> | undefined {
  if (endOf(series) < fillMs) return undefined;
  const beginsAtMs = random.between(0, endOf(series) - fillMs);
  const offsetMs = Math.max(0, beginsAtMs - random.between(0, 3 * DAY));
  const fromMs = beginsAtMs - offsetMs;
  const free = limit - interpolatedAt(series, beginsAtMs);
  const bytesAt = (atMs: number): number =>
    interpolatedAt(series, offsetMs + atMs) + (free * Math.max(0, atMs - fromMs)) / fillMs;
  let fullAtMs = fromMs;
  while (bytesAt(fullAtMs) < limit) fullAtMs += 10 * SECOND;
  return { bytesAt, limit, untilMs: fullAtMs - 10 * SECOND, judgedFromMs: fromMs };
}

/** Their readings have no times, so each is replayed at several speeds. */
function processFigure({ name, series, limit }: Trace): Figure {
  const minutesAReading = [0.25, 1, 5, 15];
  const restarted = minutesAReading.filter((pace) => {
    const bytesAt = (atMs: number): number => interpolatedAt(series, atMs / pace);
    return firstFound({
      bytesAt,
      limit,
      untilMs: pace * endOf(series),
      watch: USUAL_BOUND,
      driver: "daemon",
    });
  });
  return figure(
    `${name}, daemon: restarted on its memory alone`,
    restarted.length,
    `of ${minutesAReading.length} speeds`,
    name.includes("leak") ? undefined : 0,
  );
}

function latency(name: string, traces: Trace[]): Figure[] {
  const alarms = traces.flatMap(({ series, anomalies }) =>
    alarmsOn((atMs) => heldAt(series, atMs), 0, endOf(series)).map((atMs) =>
      anomalies.some(({ fromMs, untilMs }) => atMs >= fromMs && atMs <= untilMs),
    ),
  );
  const random = seeded(1);
  const delays = traces.flatMap(({ series }) =>
    Array.from({ length: 4 * FAULTS_A_TRACE }, () => {
      const fromMs = random.between(3 * DAY, endOf(series) - DAY);
      const msAt = (atMs: number): number =>
        atMs < fromMs ? heldAt(series, atMs) : 4 * heldAt(series, atMs) + 100;
      return (
        (alarmsOn(msAt, fromMs - 3 * DAY, fromMs + 6 * HOUR).find((atMs) => atMs >= fromMs) ?? Number.NaN) -
        fromMs
      );
    }),
  );
  const found = delays.filter(Number.isFinite);
  return [
    figure(
      `${name}: alarms outside the labels`,
      alarms.filter((labelled) => !labelled).length,
      `in ${traces.length} months`,
      Math.floor((5 * traces.length) / 12),
    ),
    figure(`${name}: alarms inside them`, alarms.filter(Boolean).length, ""),
    figure(
      `${name}: lasting shifts found within 6 h`,
      (100 * found.length) / delays.length,
      `% of ${delays.length}`,
    ),
    figure(`${name}: their median delay`, median(found) / MINUTE, "min"),
  ];
}

/** The passes at which an alarm begins. */
function alarmsOn(msAt: (atMs: number) => number, fromMs: number, untilMs: number): number[] {
  const store = new SeriesStore();
  const begun: number[] = [];
  let wasRaised = false;
  for (let atMs = Math.ceil(fromMs / PASS_MS) * PASS_MS; atMs <= untilMs; atMs += PASS_MS) {
    const isRaised = latencyRise(store.add("latency", "", atMs, msAt(atMs))) !== undefined;
    if (isRaised && !wasRaised) begun.push(atMs);
    wasRaised = isRaised;
  }
  return begun;
}

function endOf(series: Series): number {
  return series.at(-1)?.atMs ?? 0;
}
