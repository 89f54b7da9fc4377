import type { LoopRecord, State } from "../model/state.ts";
import { DAY, HOUR, MINUTE } from "../model/time.ts";

const SHORTEST_SILENCE_MS = 5 * MINUTE;
const MISSED_RUNS = 3;

/** A loop has gone quiet when it has missed three runs at the pace that it used to keep. Time before `awakeSinceMs` does not count. */
export function hasGoneQuiet(loop: string, record: LoopRecord, nowMs: number, awakeSinceMs = 0): boolean {
  const lastMs = record.finishedAtMs.at(-1);
  const silenceMs = longestSilenceMs(loop, record);
  return (
    lastMs !== undefined && silenceMs !== undefined && nowMs - Math.max(lastMs, awakeSinceMs) > silenceMs
  );
}

export function runsOnSchedule(loop: string, { loops }: State, nowMs: number): boolean {
  const record = loops[loop];
  return !!record && !record.byHand && !hasGoneQuiet(loop, record, nowMs);
}

/** Unset for a loop that keeps no schedule: a deploy's check, or one that is only ever run by hand. */
export function longestSilenceMs(loop: string, { finishedAtMs, byHand }: LoopRecord): number | undefined {
  if (loop === "post-deploy" || byHand) return undefined;
  const gaps = finishedAtMs.slice(1).map((atMs, index) => atMs - (finishedAtMs[index] ?? 0));
  const usualMs = gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)];
  const shortestMs = loop === "learn" ? 2 * DAY : usualMs === undefined ? HOUR : SHORTEST_SILENCE_MS;
  return Math.max(shortestMs, MISSED_RUNS * (usualMs ?? 0));
}

/** Enough runs to tell a schedule from a trial. */
export function keepsPace({ finishedAtMs }: LoopRecord): boolean {
  return finishedAtMs.length >= MISSED_RUNS;
}

/** A loop is not silent while it runs. */
export function excusedUntilMs(loop: string, running: string[], nowMs: number): number {
  return running.includes(loop) ? nowMs : 0;
}
