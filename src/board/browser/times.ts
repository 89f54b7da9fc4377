import { DAY, formatSpan, HOUR, MINUTE, SECOND } from "../../model/time.ts";
import { el, setText } from "./dom.ts";

type Wording = "ago" | "for" | "expiry";

const DATE = new Intl.DateTimeFormat([], {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});

/** Spans are counted by the host's clock: a phone's may be wrong. */
let aheadMs = 0;

export function setHostTime(nowMs: number): void {
  aheadMs = nowMs - Date.now();
}

function hostNowMs(): number {
  return Date.now() + aheadMs;
}

/** A span that keeps itself up to date. */
export function since(atMs: number, wording: Wording): HTMLElement {
  const time = timeAt(atMs, spanText(atMs, wording));
  time.dataset.wording = wording;
  return time;
}

export function clockTime(atMs: number): HTMLElement {
  const date = new Date(atMs);
  const isRecent = hostNowMs() - atMs < DAY;
  return timeAt(
    atMs,
    isRecent
      ? date.toLocaleTimeString([], { hourCycle: "h23" })
      : date.toLocaleDateString([], { month: "short", day: "numeric" }),
  );
}

export function dateTime(atMs: number): HTMLElement {
  return timeAt(atMs, dateText(atMs));
}

export function dateText(atMs: number): string {
  return DATE.format(atMs);
}

export function refreshTimes(): void {
  for (const time of document.querySelectorAll<HTMLTimeElement>("time[data-wording]"))
    setText(time, spanText(Date.parse(time.dateTime), time.dataset.wording as Wording));
}

function timeAt(atMs: number, text: string): HTMLElement {
  const date = new Date(atMs);
  return Object.assign(el("time", "", text), { dateTime: date.toJSON() ?? "", title: date.toLocaleString() });
}

function spanText(atMs: number, wording: Wording): string {
  const pastMs = hostNowMs() - atMs;
  const ms = Math.abs(pastMs);
  const unit = ms < MINUTE ? SECOND : ms < DAY ? MINUTE : HOUR;
  const span = formatSpan(Math.floor(ms / unit) * unit);
  if (wording === "expiry") return pastMs < 0 ? `expires in ${span}` : `expired ${span} ago`;
  return wording === "for" ? `for ${span}` : `${span} ago`;
}
