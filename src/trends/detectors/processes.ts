import type { Detection, Series } from "../../model/series.ts";
import { crowding, NEAR_SHARE } from "./ceiling.ts";
import { showRoughSpan, showShare } from "./figures.ts";

export function processesNearLimit(count: Series, limit: number): Detection | undefined {
  const near = crowding(count, limit);
  if (!near) return undefined;
  return {
    sentence: `processes are at ${near.value} of ${limit} allowed, and have been at ${showShare(NEAR_SHARE)} or more for ${showRoughSpan(near.spanMs)}`,
    urgent: near.atBrink,
  };
}
