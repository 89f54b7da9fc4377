import {
  availabilityText,
  endingText,
  periodsSince,
  type Uptime,
  uptimeBySteps,
  uptimeOf,
} from "../incident/uptime.ts";
import { type Period, totalsOf } from "../model/history.ts";
import { MINUTE } from "../model/time.ts";
import { type Bar, type OutageView, RANGES, type Range, type UptimeView } from "./shapes.ts";

/** A shorter outage that is over colours its bar amber, not red. */
const LONG_OUTAGE_MS = 5 * MINUTE;

export function spanOf(range: Range): number {
  return RANGES[range].stepMs * RANGES[range].steps;
}

/** The bars end at round times, so that they keep their places from one view to the next. */
export function uptimeView(periods: Period[], range: Range, nowMs: number): UptimeView {
  const { stepMs, steps } = RANGES[range];
  const fromMs = (Math.floor(nowMs / stepMs) + 1 - steps) * stepMs;
  const bars = uptimeBySteps(periods, fromMs, stepMs, steps).map((step, index) =>
    barOf(step, Math.min(stepMs, nowMs - fromMs - index * stepMs)),
  );
  const latest = periods.at(-1);
  if (latest?.kind === "down" && latest.endedBy === undefined)
    bars[steps - 1] = { ...bars[steps - 1], kind: "down" };
  const { availability } = uptimeOf(periods, nowMs - spanOf(range), nowMs);
  return { fromMs, stepMs, bars, availability: availabilityText(availability) };
}

export function outagesOf(service: string, periods: Period[], sinceMs: number): OutageView[] {
  return periodsSince(periods, "down", sinceMs).map((period) => ({
    service,
    fromMs: period.fromMs,
    lengthMs: period.endedBy === undefined ? undefined : totalsOf(period).downMs,
    count: totalsOf(period).outages,
    cause: period.cause ?? "",
    ending: endingText(period.endedBy),
  }));
}

function barOf({ upMs, downMs, plannedMs, outages }: Uptime, elapsedMs: number): Bar {
  const watchedMs = upMs + downMs + plannedMs;
  const unknownMs = Math.floor(Math.max(0, elapsedMs - watchedMs) / MINUTE) * MINUTE;
  const kinds: [Bar["kind"], boolean][] = [
    ["down", downMs >= LONG_OUTAGE_MS || downMs > upMs],
    ["brief", outages > 0],
    ["planned", plannedMs > 0],
    ["unknown", watchedMs === 0],
    ["partly", unknownMs > Math.max(MINUTE, elapsedMs / 10)],
  ];
  const kind = kinds.find(([, applies]) => applies)?.[0] ?? "up";
  // What is zero is left out: a page has thousands of bars.
  return {
    kind,
    outages: outages || undefined,
    downMs: downMs || undefined,
    plannedMs: plannedMs || undefined,
    unknownMs: (kind !== "unknown" && unknownMs) || undefined,
  };
}
