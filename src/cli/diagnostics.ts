import { pino } from "pino";
import type { Log } from "../model/log.ts";

const LEVELS = ["debug", "info", "warn", "silent"];

export function createLog(usualLevel = "warn"): Log {
  const asked = process.env.HEAL_LOG_LEVEL?.toLowerCase();
  const level = LEVELS.find((each) => each === asked) ?? usualLevel;
  const formatters = { level: (label: string): object => ({ level: label }) };
  const log = pino(
    { level, base: undefined, formatters, timestamp: pino.stdTimeFunctions.isoTime },
    process.stderr,
  );
  if (asked && asked !== level) log.warn(`HEAL_LOG_LEVEL is ignored. Set it to one of ${LEVELS.join(", ")}.`);
  return log;
}
