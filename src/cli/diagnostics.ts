import { pino } from "pino";
import type { Log } from "../model/log.ts";

const LEVELS = ["debug", "info", "warn", "silent"];

export function createLog(usualLevel = "warn"): Log {
  const level = LEVELS.find((each) => each === process.env.HEAL_LOG_LEVEL) ?? usualLevel;
  const formatters = { level: (label: string): object => ({ level: label }) };
  return pino(
    { level, base: undefined, formatters, timestamp: pino.stdTimeFunctions.isoTime },
    process.stderr,
  );
}
