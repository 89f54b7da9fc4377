import type { Detection, Series } from "../../../src/model/series.ts";
import { MINUTE } from "../../../src/model/time.ts";

export const MB = 1024 ** 2;
export const GB = 1024 ** 3;

export const sampled = (values: readonly number[], everyMs = 15 * MINUTE): Series =>
  values.map((value, index) => ({ atMs: index * everyMs, value }));

export const drawn = (count: number, valueAt: (index: number) => number, everyMs = 15 * MINUTE): Series =>
  sampled(
    Array.from({ length: count }, (_, index) => valueAt(index)),
    everyMs,
  );

export const outcome = (detection: Detection | undefined) => {
  if (!detection) return "quiet";
  return detection.urgent ? "urgent" : "reported";
};

/** Whether any pass, as the series grew, would have found something. */
export const everFound = (series: Series, detect: (seen: Series) => Detection | undefined) =>
  series.some((_, index) => detect(series.slice(0, index + 1)));
