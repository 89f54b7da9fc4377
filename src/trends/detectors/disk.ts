import type { Detection, Series } from "../../model/series.ts";
import { BRINK_SHARE, NEAR_SHARE } from "./ceiling.ts";
import { GIGABYTE, showBytes, showRate, showRoughSpan, showRounded, showShare } from "./figures.ts";
import { growthTowards, IMMINENT_MS } from "./growth.ts";
import { currentStretch } from "./series.ts";

/** The last 2% of a large disk can last for months, so the brink is also an amount. */
const KINDS = {
  space: { subject: "disk space is", show: showBytes, scarce: 2 * GIGABYTE },
  inodes: { subject: "inodes are", show: showRounded, scarce: 100_000 },
};

export function diskFilling(used: Series, capacity: number, what: "space" | "inodes"): Detection | undefined {
  const stretch = currentStretch(used);
  const now = stretch.at(-1);
  // Some file systems, such as btrfs, report no inodes at all.
  if (!now || !(capacity > 0)) return undefined;
  const { subject, show, scarce } = KINDS[what];
  const [share, free] = [now.value / capacity, Math.max(0, capacity - now.value)];
  const growth = growthTowards(stretch, capacity);
  // A level is a fact, not a trend: one sample is enough for it.
  if (!growth && share < NEAR_SHARE) return undefined;

  const level = `${subject} ${showShare(share)} used with ${show(free)} free`;
  const atBrink = share >= BRINK_SHARE && free <= scarce;
  if (!growth || free === 0) return { sentence: level, urgent: atBrink };
  const { perMs, spanMs, exhaustedInMs } = growth;
  const past = `${showRate(perMs, spanMs, show)} for ${showRoughSpan(spanMs)}`;
  return {
    sentence: `${level}; use grew ${past} and fills the disk in about ${showRoughSpan(exhaustedInMs)}`,
    urgent: atBrink || exhaustedInMs < IMMINENT_MS,
  };
}
