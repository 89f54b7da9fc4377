import type { Detection } from "../../model/series.ts";
import { DAY, formatInstant } from "../../model/time.ts";
import { showRoughSpan } from "./figures.ts";

const REPORTED_MS = 14 * DAY;
const URGENT_MS = 3 * DAY;
/** Automatic renewal is due with a third of the lifetime left; with a sixth left it has failed. */
const OVERDUE_SHARE = 1 / 6;

export function certificateExpiry(
  { fromMs, untilMs }: { fromMs: number; untilMs: number },
  nowMs: number,
): Detection | undefined {
  const leftMs = untilMs - nowMs;
  const lifetimeMs = untilMs > fromMs ? untilMs - fromMs : Number.POSITIVE_INFINITY;
  const scale = Math.min(1, (OVERDUE_SHARE * lifetimeMs) / REPORTED_MS);
  if (!(leftMs <= REPORTED_MS * scale)) return undefined;
  const when = leftMs > 0 ? `expires in ${showRoughSpan(leftMs)}` : `expired ${showRoughSpan(-leftMs)} ago`;
  return {
    sentence: `the certificate ${when}, at ${formatInstant(untilMs)}`,
    urgent: leftMs <= URGENT_MS * scale,
  };
}
