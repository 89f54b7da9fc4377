import type { Detection, Series } from "../../model/series.ts";
import { oneLine } from "../../model/text.ts";
import { MINUTE } from "../../model/time.ts";
import { GIGABYTE, showBytes, showRoughSpan, showRounded } from "./figures.ts";
import { currentStretch, stepsOf, trailing, valuesOf } from "./series.ts";
import { sum } from "./statistics.ts";

const FLOOD_PER_MINUTE = 20;
const FEWEST_REPEATS = 300;
/** Only 3000 lines are read, so over a long interval a count this high understates the rate. */
const SATURATED_REPEATS = 1000;
const QUOTED_LENGTH = 120;
const OVERSIZED_BYTES = GIGABYTE;

/** `line` must already be scrubbed of secrets. */
export function logFlood(repeats: Series, line: string): Detection | undefined {
  const stretch = currentStretch(repeats);
  const steps = stepsOf(stretch);
  // The first sample's own interval is unknown; the next one stands in for it.
  const coveredMs = stretch.map((_, index) => steps[Math.max(0, index - 1)]?.elapsedMs ?? 0);
  const run = trailing(
    valuesOf(stretch),
    (count, index) =>
      count > 0 &&
      count >= Math.min(SATURATED_REPEATS, (FLOOD_PER_MINUTE * (coveredMs[index] ?? 0)) / MINUTE),
  );
  if (run.length < 2 || sum(run) < FEWEST_REPEATS) return undefined;
  const span = showRoughSpan(sum(coveredMs.slice(-run.length)));
  return {
    sentence: `logged one error at least ${showRounded(sum(run))} times in ${span}: "${oneLine(line, QUOTED_LENGTH)}"`,
    urgent: false,
  };
}

export function oversizedLog(bytes: number): Detection | undefined {
  return bytes >= OVERSIZED_BYTES
    ? { sentence: `its log takes ${showBytes(bytes)} on disk`, urgent: false }
    : undefined;
}
