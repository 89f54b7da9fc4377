import type { State } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";

const LEARNING_HOUR = 2;

/** The slower loop whose time has come. The watchdog has the first minute to itself. */
export function dueSlowLoop(
  { loops }: State,
  smartIntervalMs: number,
  startedMs: number,
  nowMs: number,
): "smart" | "learn" | undefined {
  if (nowMs - startedMs < Math.min(MINUTE, smartIntervalMs)) return undefined;
  const sinceSmartMs = Math.abs(nowMs - (loops.smart?.finishedAtMs.at(-1) ?? 0));
  if (sinceSmartMs >= smartIntervalMs) return "smart";
  return (loops.learn?.finishedAtMs.at(-1) ?? startedMs) < lastNightMs(nowMs) ? "learn" : undefined;
}

/** The latest 02:00 on the host's clock. */
function lastNightMs(nowMs: number): number {
  const night = new Date(nowMs);
  if (night.getHours() < LEARNING_HOUR) night.setDate(night.getDate() - 1);
  return Math.min(nowMs, night.setHours(LEARNING_HOUR, 0, 0, 0));
}
