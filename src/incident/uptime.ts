import { type Period, sumOf, type Totals, totalsOf } from "../model/history.ts";

export interface Uptime extends Totals {
  /** Time that heal did not watch. */
  unknownMs: number;
  /** Up, as a share of up and down. Unset where there is neither. */
  availability?: number;
}

/** How a service stood between two instants. */
export function uptimeOf(periods: Period[], fromMs: number, toMs: number): Uptime {
  const within = periods.filter((period) => reaches(period, fromMs, toMs));
  const totals = sumOf(within.map((period) => totalsWithin(period, fromMs, toMs)));
  const judgedMs = totals.upMs + totals.downMs;
  return {
    ...totals,
    unknownMs: Math.max(0, toMs - fromMs - judgedMs - totals.plannedMs),
    availability: judgedMs > 0 ? totals.upMs / judgedMs : undefined,
  };
}

/** The same for each of `count` equal steps, in one pass over the periods. */
export function uptimeBySteps(periods: Period[], fromMs: number, stepMs: number, count: number): Uptime[] {
  const steps = Array.from({ length: count }, (): Period[] => []);
  const stepOf = (atMs: number): number => Math.floor((atMs - fromMs) / stepMs);
  for (const period of periods) {
    const last = Math.min(count - 1, stepOf(period.toMs));
    for (let step = Math.max(0, stepOf(period.fromMs)); step <= last; step++) steps[step]?.push(period);
  }
  return steps.map((some, step) => uptimeOf(some, fromMs + step * stepMs, fromMs + (step + 1) * stepMs));
}

/** The periods of one kind that lasted until `sinceMs` or later, at their full length. */
export function periodsSince(periods: Period[], kind: Period["kind"], sinceMs: number): Period[] {
  return periods.filter(
    (period) => period.kind === kind && reaches(period, sinceMs, Number.POSITIVE_INFINITY),
  );
}

/** Rounded down, so that only a service with no outage reads 100%. */
export function availabilityText(availability: number | undefined): string {
  if (availability === undefined) return "unknown";
  if (availability === 1) return "100%";
  const digits = availability >= 0.999 ? 3 : 2;
  return `${(Math.floor(availability * 10 ** (digits + 2) + 1e-7) / 10 ** digits).toFixed(digits)}%`;
}

const ENDINGS = new Map([
  ["docker", "Docker restarted it"],
  ["deploy", "a new container came up"],
  ["operator", "someone else started it"],
  ["itself", "it recovered by itself"],
  ["stop", "an operator stopped it"],
  ["unknown", "heal did not see its end"],
]);

export function endingText(endedBy: string | undefined): string {
  return endedBy === undefined ? "not over" : (ENDINGS.get(endedBy) ?? `heal's ${endedBy}`);
}

function reaches(period: Period, fromMs: number, toMs: number): boolean {
  return period.fromMs < toMs && (period.toMs > fromMs || period.fromMs >= fromMs);
}

/** Merged periods no longer know when their outages were, so those are spread evenly. */
function totalsWithin(period: Period, fromMs: number, toMs: number): Totals {
  const totals = totalsOf(period);
  if (period.fromMs >= fromMs && period.toMs <= toMs) return totals;
  const share =
    (Math.min(period.toMs, toMs) - Math.max(period.fromMs, fromMs)) / (period.toMs - period.fromMs);
  const part = (ms: number): number => Math.round(ms * share);
  return {
    upMs: part(totals.upMs),
    downMs: part(totals.downMs),
    plannedMs: part(totals.plannedMs),
    outages: Math.min(totals.outages, Math.max(1, part(totals.outages))),
  };
}
