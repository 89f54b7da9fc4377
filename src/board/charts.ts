import type { ResponseTimes } from "../model/history.ts";
import type { Pulse } from "../model/signal.ts";
import { HOUR, MINUTE } from "../model/time.ts";
import type { Stored } from "../trends/series-store.ts";
import type { Chart, ServiceView } from "./shapes.ts";

type Points = Chart["points"];

const MOST_POINTS = 48;
const MOST_POINTS_OF_LARGE_CHART = 168;

export interface Tracks {
  latency?: Points;
  /** By container. */
  memory: Map<string, Points>;
}

/** The series that are charted, by service, thinned to what a small chart can show. */
export function tracksOf(stored: Stored): Map<string, Tracks> {
  const services = new Map<string, Tracks>();
  for (const [key, { points }] of Object.entries(stored)) {
    const [service = "", what, container] = key.split(" ");
    const tracks: Tracks = services.get(service) ?? { memory: new Map() };
    services.set(service, tracks);
    if (what === "latency") tracks.latency = thinned(points);
    else if (what === "memory" && container) tracks.memory.set(container, thinned(points));
  }
  return services;
}

/** The series of the containers that the last slow pass saw: those of removed ones linger for a day. */
export function presentMemory(tracks: Tracks | undefined): [string, Points][] {
  const all = [...(tracks?.memory ?? [])];
  const endOf = ([, points]: [string, Points]): number => points.at(-1)?.[0] ?? 0;
  const newestMs = Math.max(...all.map(endOf));
  return all.filter((each) => newestMs - endOf(each) < MINUTE);
}

export function chartsOf(
  tracks: Tracks | undefined,
  pulse: Pulse | undefined,
  repairs: Chart["repairs"],
): Pick<ServiceView, "latency" | "memory"> {
  const timed = (points: Points | undefined): Chart | undefined => {
    if (!points?.[0]) return undefined;
    // A restart begins a new series of memory, so its mark lies just before the first point.
    const fromMs = points[0][0] - HOUR;
    return { points, timed: true, repairs: repairs.filter(({ atMs }) => atMs >= fromMs) };
  };
  const recent: Points = (pulse?.latenciesMs ?? []).map((value, index) => [index, value]);
  const [largest] = presentMemory(tracks)
    .map(([, points]) => points)
    .sort((a, b) => (b.at(-1)?.[1] ?? 0) - (a.at(-1)?.[1] ?? 0));
  const isSampled = (tracks?.latency?.length ?? 0) > 1 || recent.length === 0;
  return {
    latency: isSampled ? timed(tracks?.latency) : { points: recent, timed: false, repairs: [] },
    memory: timed(largest),
  };
}

/** The mean of each ten minutes, from every look that passed. Unset where there are too few for a line. */
export function responseChart(
  responses: ResponseTimes[],
  repairs: Chart["repairs"],
  isLarge: boolean,
): Chart | undefined {
  const means: Points = responses.map(([atMs, count, sumMs]) => [
    atMs,
    Math.round((10 * sumMs) / count) / 10,
  ]);
  const [first, second] = means;
  if (!first || !second) return undefined;
  const points = thinned(means, isLarge ? MOST_POINTS_OF_LARGE_CHART : MOST_POINTS);
  return { points, timed: true, repairs: repairs.filter(({ atMs }) => atMs >= first[0]) };
}

/** Keeps the peak of each stretch, and the latest point. */
function thinned(points: Points, most = MOST_POINTS): Points {
  const size = Math.ceil(points.length / most);
  if (size <= 1) return points;
  const peaks: Points = [];
  for (let start = 0; start < points.length - 1; start += size) {
    const stretch = points.slice(start, Math.min(start + size, points.length - 1));
    peaks.push(stretch.reduce((peak, point) => (point[1] > peak[1] ? point : peak)));
  }
  return [...peaks, ...points.slice(-1)];
}
