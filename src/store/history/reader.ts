import { HISTORY_MS, type Period, type ResponseTimes } from "../../model/history.ts";
import { readDaemonSign } from "../daemon-sign.ts";
import type { StateDirectory } from "../directory.ts";
import { ParsedFiles } from "../parsed-files.ts";
import { dayFilesSince, type Filed, readByService, TIMELINES_FILE } from "./files.ts";
import type { Timeline } from "./timeline.ts";

/** Takes no lock, and parses a file again only once it has changed. */
export class HistoryReader {
  private readonly files: ParsedFiles;

  constructor(private readonly directory: StateDirectory) {
    this.files = new ParsedFiles(directory);
  }

  /** By service, oldest first and with no overlap. The first may begin before `sinceMs`. */
  periods(sinceMs: number, nowMs: number, only?: string): Map<string, Period[]> {
    // The timelines are written last, so reading them first can repeat a period but not miss one.
    const timelines = this.byService<Timeline>(TIMELINES_FILE);
    const fromMs = Math.max(sinceMs, nowMs - HISTORY_MS);
    const isWatched = readDaemonSign(this.directory, nowMs)?.state === "running";
    const all = new Map<string, Period[]>();
    for (const [service, { open, dueAtMs }] of timelines) {
      if (only !== undefined && service !== only) continue;
      all.set(service, open ? [presentOf(open, nowMs > dueAtMs, isWatched, nowMs)] : []);
    }
    for (const day of this.days("periods", fromMs)) {
      for (const [service, periods] of day) {
        if (only !== undefined && service !== only) continue;
        if (!all.has(service)) all.set(service, []);
        all.get(service)?.push(...periods);
      }
    }
    for (const [service, periods] of all)
      all.set(service, withoutOverlap(periods.filter((each) => each.toMs >= fromMs && each.fromMs <= nowMs)));
    return all;
  }

  responses(service: string, sinceMs: number): ResponseTimes[] {
    const recent = this.byService<Timeline>(TIMELINES_FILE).get(service)?.responses ?? [];
    const filed = this.days("responses", sinceMs).flatMap((day) => day.get(service) ?? []);
    const slots = new Map([...filed, ...recent].map((each) => [each[0], each]));
    return [...slots.values()].filter(([fromMs]) => fromMs >= sinceMs).sort(([a], [b]) => a - b);
  }

  private days<Kind extends keyof Filed>(kind: Kind, sinceMs: number): Map<string, Filed[Kind][]>[] {
    return dayFilesSince(this.directory, kind, sinceMs).map((file) => this.byService(file));
  }

  private byService<T>(file: string): Map<string, T> {
    return this.files.read(file, () => readByService<T>(this.directory, file));
  }
}

/** A daemon writes a change at once, so while it runs, no news means that the period goes on. */
function presentOf(open: Period, isOverdue: boolean, isWatched: boolean, nowMs: number): Period {
  if (isOverdue) return open.kind === "down" ? { ...open, endedBy: "unknown" } : open;
  return isWatched ? { ...open, toMs: Math.max(open.toMs, nowMs) } : open;
}

/** Periods overlap after a crash between two writes, or once the clock was set back. The later one wins. */
function withoutOverlap(periods: Period[]): Period[] {
  const sorted = periods.sort((a, b) => a.fromMs - b.fromMs || a.toMs - b.toMs);
  return sorted.flatMap((period, index) => {
    const next = sorted[index + 1];
    if (next?.fromMs === period.fromMs && next.kind === period.kind) return [];
    return next && next.fromMs < period.toMs ? { ...period, toMs: next.fromMs } : period;
  });
}
