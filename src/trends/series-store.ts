import type { Series } from "../model/series.ts";
import { DAY } from "../model/time.ts";

/** `epoch` names what was sampled, such as one run of a container. Points are [time, value]. */
export type Stored = Record<string, { epoch: string; points: [number, number][] }>;

const MOST_POINTS = 288;
const LONGEST_MS = 3 * DAY;

/** The slow pass's bounded memory of samples. */
export class SeriesStore {
  private readonly tracks: Map<string, Stored[string]>;

  constructor(stored: Stored = {}) {
    this.tracks = new Map(Object.entries(stored));
  }

  /** Adds a sample and gives the series. Another epoch starts a new one. */
  add(key: string, epoch: string, atMs: number, value: number): Series {
    const known = this.tracks.get(key);
    const points =
      known?.epoch === epoch ? known.points.filter(([earlierMs]) => atMs - earlierMs < LONGEST_MS) : [];
    points.push([Math.round(atMs), value]);
    if (points.length > MOST_POINTS) points.splice(mostCrowded(points), 1);
    this.tracks.set(key, { epoch, points });
    return this.series(key);
  }

  /** Empty where `epoch` is given and the samples are of another. */
  series(key: string, epoch?: string): Series {
    const track = this.tracks.get(key);
    if (!track || (epoch !== undefined && track.epoch !== epoch)) return [];
    return track.points.map(([atMs, value]) => ({ atMs, value }));
  }

  remove(key: string): void {
    this.tracks.delete(key);
  }

  forget(prefix: string): void {
    for (const key of this.tracks.keys()) if (key.startsWith(prefix)) this.tracks.delete(key);
  }

  /** Without what has had no sample for a day, such as the series of a removed container. */
  toStored(nowMs: number): Stored {
    return Object.fromEntries(
      [...this.tracks].filter(([, { points }]) => nowMs - (points.at(-1)?.[0] ?? 0) < DAY),
    );
  }
}

/** Frequent passes thin out the older half, so that the series still reaches far back. */
function mostCrowded(points: [number, number][]): number {
  const span = (index: number): number => (points[index + 1]?.[0] ?? 0) - (points[index - 1]?.[0] ?? 0);
  let best = 1;
  for (let index = 2; index < points.length / 2; index++) if (span(index) < span(best)) best = index;
  // Thinning must not open what would look like a gap.
  return span(best) <= DAY / 72 ? best : 0;
}

/** Names a service's series. A service's name has no space. */
export function trackKey(service: string, what: string, container?: string): string {
  return [service, what, container].filter(Boolean).join(" ");
}
