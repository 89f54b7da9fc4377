import type { LoopRecord } from "../model/state.ts";
import { HOUR, MINUTE } from "../model/time.ts";

const SHORTEST_SILENCE_MS = 5 * MINUTE;
const MISSED_RUNS = 3;

/** A loop has gone quiet when it has missed three runs at the pace that it used to keep. */
export function hasGoneQuiet(loop: string, { finishedAtMs }: LoopRecord, nowMs: number): boolean {
  // Deploys keep no schedule.
  if (loop === "post-deploy") return false;
  const lastMs = finishedAtMs.at(-1);
  if (lastMs === undefined) return false;
  const gaps = finishedAtMs.slice(1).map((atMs, index) => atMs - (finishedAtMs[index] ?? 0));
  const usualMs = gaps.sort((a, b) => a - b)[Math.floor(gaps.length / 2)];
  return (
    nowMs - lastMs > (usualMs === undefined ? HOUR : Math.max(SHORTEST_SILENCE_MS, MISSED_RUNS * usualMs))
  );
}
