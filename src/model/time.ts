export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export interface Clock {
  nowMs(): number;
  /** Resolves after `ms`, or early once `signal` is aborted. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
}

/** A span in its two largest units, for people: "45s", "2m 5s", "3d". */
export function formatSpan(ms: number): string {
  if (ms < SECOND) return ms <= 0 ? "0s" : `${Math.round(ms)}ms`;
  const whole = Math.round(ms / SECOND) * SECOND;
  const parts = [
    `${Math.floor(whole / DAY)}d`,
    `${Math.floor((whole % DAY) / HOUR)}h`,
    `${Math.floor((whole % HOUR) / MINUTE)}m`,
    `${(whole % MINUTE) / SECOND}s`,
  ];
  const counts = (part: string): boolean => !part.startsWith("0");
  const first = parts.findIndex(counts);
  return parts
    .slice(first, first + 2)
    .filter(counts)
    .join(" ");
}

export function formatInstant(ms: number): string {
  return `${new Date(ms).toISOString().slice(0, 19).replace("T", " ")} UTC`;
}

/** Whether less than a span has passed since an instant. False without one, and once the clock has been set back. */
export function isWithin(spanMs: number, sinceMs: number | undefined, nowMs: number): boolean {
  return sinceMs !== undefined && nowMs >= sinceMs && nowMs - sinceMs < spanMs;
}
