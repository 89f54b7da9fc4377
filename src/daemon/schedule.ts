import type { State } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";

/** The slower loop whose time has come. The watchdog has the first minute to itself. */
export function dueSlowLoop(
  { loops }: State,
  smartIntervalMs: number,
  startedMs: number,
  nowMs: number,
): "smart" | undefined {
  if (nowMs - startedMs < Math.min(MINUTE, smartIntervalMs)) return undefined;
  const sinceSmartMs = Math.abs(nowMs - (loops.smart?.finishedAtMs.at(-1) ?? 0));
  return sinceSmartMs >= smartIntervalMs ? "smart" : undefined;
}
