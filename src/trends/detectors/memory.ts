import type { Detection, Series } from "../../model/series.ts";
import { crowding, NEAR_SHARE } from "./ceiling.ts";
import { showBytes, showRate, showRoughSpan, showShare } from "./figures.ts";
import { type Growth, growthTowards, IMMINENT_MS } from "./growth.ts";
import { currentStretch } from "./series.ts";

export function memoryNearLimit(bytes: Series, limitBytes: number): Detection | undefined {
  const near = crowding(bytes, limitBytes);
  if (!near) return undefined;
  const level = `${showBytes(near.value)} of its ${showBytes(limitBytes)} limit`;
  return {
    sentence: `memory is at ${level}, and has been at ${showShare(NEAR_SHARE)} or more for ${showRoughSpan(near.spanMs)}`,
    urgent: near.atBrink,
  };
}

export type Leak = Detection & Growth;

export function memoryLeak(bytes: Series, limitBytes: number): Leak | undefined {
  const growth = growthTowards(currentStretch(bytes), limitBytes);
  if (!growth) return undefined;
  const { perMs, spanMs, exhaustedInMs } = growth;
  const past = `${showRate(perMs, spanMs, showBytes)} for ${showRoughSpan(spanMs)}`;
  const future =
    exhaustedInMs > 0
      ? `reaches its limit in about ${showRoughSpan(exhaustedInMs)}`
      : "is about to reach its limit";
  return { ...growth, sentence: `memory grew ${past} and ${future}`, urgent: exhaustedInMs < IMMINENT_MS };
}
