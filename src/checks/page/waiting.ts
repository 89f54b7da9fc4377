import { isAtHome } from "./address.ts";
import type { Finding } from "./judgement.ts";
import { openKey, requestKey } from "./marks.ts";
import { type Exchange, isIgnored, type Observation, type Subject } from "./observation.ts";

/** A page that never goes quiet is judged this long after its last new request, and no later than the longest wait. */
const LULL_MS = 1000;
const LONGEST_WAIT_MS = 5000;
/** A request that was answered once, and is now open for this long, is a long poll. */
const REPEAT_MS = 500;
const POLL_MS = 100;
const MOST_TAKES = 4;
const PAUSE_MS = 1000;

/** How far a take has come. */
export interface Progress {
  /** Since when the verdict has stood. */
  decidedAtMs?: number;
  /** How many different requests have ended, and when that last grew. */
  ended: number;
  newsAtMs: number;
  quietLooks: number;
}

/** Looks less often the longer a verdict takes to come: such a page is often short of CPU. */
export function pollMs(elapsedMs: number, progress?: Progress): number {
  return progress?.decidedAtMs ? POLL_MS : Math.min(Math.max(POLL_MS, elapsedMs / 15), 4 * POLL_MS);
}

export function progressOf(
  last: Progress | undefined,
  { verdict, final }: Finding,
  seen: Observation,
  { check, baseline }: Subject,
  nowMs: number,
): Progress {
  const { homes } = seen;
  const isOwn = ({ url }: Exchange): boolean => isAtHome(url, homes);
  const requests = seen.requests.filter(({ url }) => !isIgnored(check, url));
  const ended = new Set(
    requests.filter((each) => each.state !== "open" && isOwn(each)).map((each) => requestKey(each, homes)),
  );
  // Long polls and streams never end: they were open in the known-good release, or are made again once answered.
  const isEndless = (each: Exchange): boolean =>
    each.method === "WS" ||
    !!baseline?.traits?.open.includes(openKey(each, homes)) ||
    (each.kind === "data" && ended.has(requestKey(each, homes)) && each.ms >= REPEAT_MS);
  const open = requests.filter((each) => each.state === "open" && !isEndless(each));
  const awaitsFont = open.some((each) => each.kind === "font" && isOwn(each));
  // A new request may be slow or a long poll. It gets two lulls to tell.
  const awaitsData = open.some(
    (each) =>
      each.kind === "data" &&
      isOwn(each) &&
      !ended.has(requestKey(each, homes)) &&
      !each.status &&
      each.ms < LULL_MS,
  );
  const isDecided = final || (verdict === "pass" && seen.parsed && !awaitsFont);
  // A page may pause between drawing and asking, so what the known-good release asked for gets a lull to come.
  const made = new Set(seen.requests.map((each) => requestKey(each, homes)));
  const awaitsRequest = !final && !!baseline?.traits?.worked.some((key) => !made.has(key));
  const isQuiet = isDecided && !seen.busy && open.length === 0 && !awaitsRequest;
  const hasNews = !last?.decidedAtMs || (!final && (ended.size !== last.ended || awaitsData));
  return {
    decidedAtMs: isDecided ? (last?.decidedAtMs ?? nowMs) : undefined,
    ended: ended.size,
    newsAtMs: hasNews ? nowMs : last.newsAtMs,
    quietLooks: isQuiet ? (last?.quietLooks ?? 0) + 1 : 0,
  };
}

/** It must be quiet twice in a row, since the browser's events trail what the page does. */
export function isSettled({ decidedAtMs, newsAtMs, quietLooks }: Progress, nowMs: number): boolean {
  if (decidedAtMs === undefined) return false;
  return quietLooks >= 2 || nowMs - newsAtMs >= LULL_MS || nowMs - decidedAtMs >= LONGEST_WAIT_MS;
}

/** The pause before the next take, or nothing if the last one stands. `leftMs` is what remains of `timeout`. */
export function retakeAfterMs(takes: Finding[], leftMs: number): number | undefined {
  const last = takes.at(-1);
  if (last?.verdict !== "fail") return last?.fleeting && takes.length < MOST_TAKES ? 0 : undefined;
  const failures = takes.filter(({ verdict }) => verdict === "fail").length;
  // Sound backends fail now and then, so a request gets more chances than a file, and a starting one all its time.
  const wanted = { release: 2, request: 3, flaky: MOST_TAKES, starting: Infinity }[last.cause ?? "release"];
  if (failures >= wanted || (failures >= 2 && leftMs <= 0 && last.cause !== "flaky")) return undefined;
  return wanted > 2 ? Math.max(0, Math.min(failures * PAUSE_MS, leftMs)) : 0;
}
