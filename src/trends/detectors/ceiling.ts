import type { Series } from "../../model/series.ts";
import { currentStretch, spanOf, trailing, valuesOf } from "./series.ts";

export const NEAR_SHARE = 0.9;
export const BRINK_SHARE = 0.98;
const FEWEST_SAMPLES = 3;

interface Crowding {
  value: number;
  spanMs: number;
  atBrink: boolean;
}

/** How long a gauge has stayed close to its limit, if it is more than a peak. */
export function crowding(series: Series, limit: number): Crowding | undefined {
  const run = trailing(currentStretch(series), ({ value }) => value >= NEAR_SHARE * limit);
  const now = run.at(-1);
  if (!now || !(limit > 0) || run.length < FEWEST_SAMPLES) return undefined;
  const atBrink = Math.min(...valuesOf(run.slice(-2))) >= BRINK_SHARE * limit;
  return { value: now.value, spanMs: spanOf(run), atBrink };
}
