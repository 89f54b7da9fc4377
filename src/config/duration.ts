import { DAY, HOUR, MINUTE, SECOND } from "../model/time.ts";

/** Node's timers overflow a little past this, and then fire at once. */
export const LONGEST_TIMER_MS = 24 * DAY;

const UNITS: ReadonlyArray<readonly [names: RegExp, ms: number]> = [
  [/^(w|weeks?)$/, 7 * DAY],
  [/^(d|days?)$/, DAY],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(s|secs?|seconds?)$/, SECOND],
  [/^(ms|msecs?|milliseconds?)$/, 1],
];

/** Milliseconds in `10s`, `1h30m`, `1.5h` or `5 min`. Units have any case, but a lone `M` may mean months. */
export function parseDuration(text: string): number | undefined {
  if (/\d *M\b/.test(text) && !/h/i.test(text.split("M")[0] ?? "")) return undefined;
  const trimmed = text.trim().toLowerCase();
  let total = 0;
  let read = 0;
  let previousUnitMs = Number.POSITIVE_INFINITY;
  for (const [part, amount, unit = ""] of trimmed.matchAll(/(\d+(?:\.\d+)?) *([a-z]+) */gy)) {
    const unitMs = UNITS.find(([names]) => names.test(unit))?.[1];
    // `5m5m` and `30s1h` are more likely slips than sums.
    if (unitMs === undefined || unitMs >= previousUnitMs) return undefined;
    previousUnitMs = unitMs;
    total += Number(amount) * unitMs;
    read += part.length;
  }
  const ms = Math.round(total);
  return read > 0 && read === trimmed.length && Number.isSafeInteger(ms) ? ms : undefined;
}
