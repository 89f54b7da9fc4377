import type { Detection, Series } from "../../model/series.ts";
import { DAY, HOUR } from "../../model/time.ts";
import { showRoughSpan } from "./figures.ts";
import { valuesOf } from "./series.ts";
import { sum } from "./statistics.ts";

/** Not "unable to create native thread" or "Requested array size", which say nothing of how full the heap is. */
const HEAP_ERROR =
  /java\.lang\.OutOfMemoryError(?:: (?:Java heap space|GC overhead limit exceeded|Metaspace|Compressed class space|Direct buffer memory|Cannot reserve \d+ bytes of direct buffer memory)| thrown from the UncaughtExceptionHandler)|System\.OutOfMemoryException(?=:)/;
/** What the runtime prints before an error that ended a thread. */
const UNCAUGHT = /^(?:Exception in thread ".*" |Exception: )$/;
/** What precedes the head of a stack trace, in plain and in JSON logs. */
const TRACE_HEAD = /^\s*(?:Caused by: |---> )?$|^\{.*":\s?"$/;
/** One request that asks for too much gets this error too, and the service goes on. */
const FEWEST_CAUGHT = 3;
const RECENT_MS = HOUR;

/**
 * How strongly a log shows that the runtime's own heap is full, which happens well below the container's limit.
 * Unset where it has no such error. One that is only quoted weighs 0: it may be another service's, or a visitor's text.
 */
export function weighHeapErrors(log: string): number | undefined {
  const weights = log.split("\n").flatMap((line) => {
    const at = line.search(HEAP_ERROR);
    if (at < 0) return [];
    const lead = line.slice(0, at);
    return UNCAUGHT.test(lead) ? FEWEST_CAUGHT : Number(TRACE_HEAD.test(lead));
  });
  return weights.length > 0 ? sum(weights) : undefined;
}

/** `weights` has a sample for each pass that saw such errors, since the container started. */
export function heapExhausted(weights: Series, nowMs: number): Detection | undefined {
  const last = weights.at(-1);
  if (!last || nowMs - last.atMs >= DAY) return undefined;
  const recent = weights.filter(({ atMs }) => nowMs - atMs < RECENT_MS);
  if (sum(valuesOf(recent)) >= FEWEST_CAUGHT)
    return {
      sentence: "its log shows that it has run out of heap (an out-of-memory error of its runtime)",
      urgent: true,
    };
  const when = nowMs > last.atMs ? `${showRoughSpan(nowMs - last.atMs)} ago` : "at this pass";
  return { sentence: `its log names an out-of-memory error, last seen ${when}`, urgent: false };
}
