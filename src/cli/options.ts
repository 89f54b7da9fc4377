import { LONGEST_TIMER_MS, parseDuration } from "../config/duration.ts";
import { HealError } from "../model/error.ts";
import { DAY, formatSpan } from "../model/time.ts";

/** The options that every command takes. */
export interface GlobalOptions {
  dryRun?: boolean;
  json?: boolean;
  quiet?: boolean;
  policy?: string;
  stateDir?: string;
}

/** For a span that no timer waits out. It still has to end at a date that can be written. */
export const LONGEST_SPAN_MS = 3650 * DAY;

export function durationOption(flag: string, text: string, longestMs = LONGEST_TIMER_MS): number {
  const ms = parseDuration(text);
  if (ms && ms <= longestMs) return ms;
  throw new HealError(
    "usage",
    `${flag} needs a duration with a unit, from 1ms to ${formatSpan(longestMs)}, and "${text}" is none.`,
    `Write it like ${flag} 30m.`,
  );
}

export function countOption(flag: string, text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new HealError(
    "usage",
    `${flag} needs a whole number, and "${text}" is none.`,
    `Write it like ${flag} 50.`,
  );
}
