import { DAY, HOUR, MINUTE, SECOND } from "../../model/time.ts";

const MEGABYTE = 1024 ** 2;
export const GIGABYTE = 1024 ** 3;

const BYTE_UNITS = [
  [1024 ** 4, "TB"],
  [GIGABYTE, "GB"],
  [MEGABYTE, "MB"],
  [1024, "kB"],
] as const;

/** One decimal below 10, and none above: these are estimates. */
export function showRounded(value: number): string {
  return value.toLocaleString("en-US", { maximumFractionDigits: Math.abs(value) < 10 ? 1 : 0 });
}

/** In powers of 1024, as Docker reads a limit of `512m`. */
export function showBytes(bytes: number): string {
  const [size, unit] = BYTE_UNITS.find(([size]) => bytes >= size) ?? [1, "B"];
  return `${showRounded(bytes / size)} ${unit}`;
}

export function showShare(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function showRoughSpan(ms: number): string {
  if (ms >= 2 * DAY) return `${showRounded(ms / DAY)} days`;
  if (ms >= HOUR) return `${showRounded(ms / HOUR)} h`;
  if (ms >= MINUTE) return `${Math.round(ms / MINUTE)} min`;
  return `${Math.max(1, Math.round(ms / SECOND))} s`;
}

/** For each hour, or each minute when less than an hour was seen. */
export function showRate(perMs: number, spanMs: number, show: (value: number) => string): string {
  return spanMs < HOUR ? `${show(perMs * MINUTE)}/min` : `${show(perMs * HOUR)}/h`;
}
