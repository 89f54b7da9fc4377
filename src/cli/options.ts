import { parseDuration } from "../config/duration.ts";
import { HealError } from "../model/error.ts";

/** The options that every command takes. */
export interface GlobalOptions {
  dryRun?: boolean;
  json?: boolean;
  quiet?: boolean;
  policy?: string;
  stateDir?: string;
}

export function durationOption(flag: string, text: string): number {
  const ms = parseDuration(text);
  if (ms) return ms;
  throw new HealError(
    "usage",
    `${flag} needs a duration with a unit, and "${text}" is none.`,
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
