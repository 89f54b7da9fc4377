import type { Lesson } from "../model/rule.ts";
import { DAY, formatInstant, MINUTE } from "../model/time.ts";
import type { Past } from "./lessons.ts";

const FEWEST_INCIDENTS = 3;
/** "Always" tolerates one exception in five. */
const SHARE = 0.8;
const NEAR_MS = 30 * MINUTE;
const AFTER_MS = 10 * MINUTE;
const SPAN_MS = 90 * DAY;

/** What a service's incidents have in common, one sentence each. */
export function patternsIn({ lessons, sinceMs }: Past, nowMs: number): string[] {
  const recent = lessons.filter(({ openedAtMs }) => nowMs - openedAtMs < SPAN_MS).slice(-2000);
  return [...new Set(recent.map(({ service }) => service))].flatMap((service) => {
    const own = recent.filter((lesson) => lesson.service === service).slice(-50);
    if (own.length < FEWEST_INCIDENTS) return [];
    const found = [
      timeOfDay(own),
      afterAnother(own, recent),
      sinceRelease(
        lessons.filter((lesson) => lesson.service === service),
        sinceMs,
      ),
    ];
    return found.filter((sentence) => sentence !== undefined).map((sentence) => `${service} ${sentence}`);
  });
}

function isAlways(count: number, total: number): boolean {
  return count >= FEWEST_INCIDENTS && count >= SHARE * total;
}

function timeOfDay(own: Lesson[]): string | undefined {
  const apartMs = (a: number, b: number): number =>
    Math.min(Math.abs(a - b) % DAY, DAY - (Math.abs(a - b) % DAY));
  const times = own.map(({ openedAtMs }) => openedAtMs);
  const [best] = times
    .map((atMs) => ({ atMs, near: times.filter((other) => apartMs(atMs, other) <= NEAR_MS) }))
    .sort((a, b) => b.near.length - a.near.length);
  // One bad night is no habit.
  const nights = new Set(best?.near.map((atMs) => Math.round((atMs - best.atMs) / DAY)));
  if (!best || !isAlways(best.near.length, own.length) || nights.size < FEWEST_INCIDENTS) return undefined;
  const rounded = Math.round(best.atMs / (15 * MINUTE)) * 15 * MINUTE;
  return `fails near ${formatInstant(rounded).slice(11, 16)} UTC: ${best.near.length} of ${own.length} incidents`;
}

function afterAnother(own: Lesson[], all: Lesson[]): string | undefined {
  const counts = new Map<string, number>();
  for (const { service, openedAtMs } of own) {
    const before = all.filter(
      (other) =>
        other.service !== service &&
        other.openedAtMs < openedAtMs &&
        openedAtMs - other.openedAtMs <= AFTER_MS,
    );
    for (const other of new Set(before.map((each) => each.service)))
      counts.set(other, (counts.get(other) ?? 0) + 1);
  }
  const [other, count = 0] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [];
  return isAlways(count, own.length)
    ? `fails within 10 minutes after ${other}: ${count} of ${own.length} incidents`
    : undefined;
}

function sinceRelease(own: Lesson[], watchedSinceMs: number): string | undefined {
  const first = own[0]?.evidence;
  if (!first || own.some(({ evidence }) => evidence?.imageId !== first.imageId)) return undefined;
  // The calm before it must have been watched for long enough to mean something.
  const calmMs = first.createdAtMs - watchedSinceMs;
  if (calmMs < Math.max(DAY, (own.at(-1)?.openedAtMs ?? 0) - first.createdAtMs)) return undefined;
  return `has failed only since the release of ${formatInstant(first.createdAtMs)} (image ${first.imageId.replace("sha256:", "").slice(0, 12)}): ${own.length} incidents`;
}
