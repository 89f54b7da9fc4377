import type { Scrub } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";

export interface LogLine {
  /** The line without what changes from one time to the next. */
  shape: string;
  /** Its latest instance. */
  text: string;
  count: number;
  isError: boolean;
}

const ERROR_WORDS =
  /error|\berr\b|fatal|panic|exception|traceback|\bfail|refused|denied|timed? ?out|cannot|can't|could not|unable|killed|segfault|\bcrit|\bemerg|out of memory|no space|too many|exhausted|unavailable|" 5\d\d /i;
/** `GET /docs/errors` is no error. */
const PATH_PARTS = /\/[\w.~%-]+/g;
const LONGEST_LINE = 2000;
const MOST_LINES = 8;
const LAST_LINES = 4;

export function shapeOf(line: string): string {
  return line
    .replace(/\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b/gi, "#")
    .replace(/\b[\w-]*\d[\w-]*\b/g, "#")
    .replace(/#[\s#:.,/+-]*#/g, "#")
    .slice(0, 160);
}

/** A log's distinct lines, in the order in which each was last seen. */
export function distinctLines(log: string): LogLine[] {
  const lines = new Map<string, LogLine>();
  for (const whole of log.split("\n")) {
    // A longer line is cut between words, so that no half of a secret is left.
    const text =
      whole.length > LONGEST_LINE ? whole.slice(0, Math.max(0, whole.lastIndexOf(" ", LONGEST_LINE))) : whole;
    const shape = shapeOf(oneLine(text, 400));
    if (!shape) continue;
    const count = (lines.get(shape)?.count ?? 0) + 1;
    lines.delete(shape);
    lines.set(shape, { shape, text, count, isError: ERROR_WORDS.test(text.replace(PATH_PARTS, "")) });
  }
  return [...lines.values()];
}

/** The distinct error lines with their counts, or the last lines where there is no error. */
export function condense(log: string, scrub: Scrub, maxBytes = 1000): string {
  const all = distinctLines(log);
  const errors = all.filter(({ isError }) => isError);
  // The latest error is often the fatal one, however rare.
  const ranked = [...errors.slice(-1), ...errors.slice(0, -1).sort((a, b) => b.count - a.count)];
  const chosen = errors.length > 0 ? ranked.slice(0, MOST_LINES) : all.slice(-LAST_LINES);
  const shown: string[] = [];
  for (const { text, count } of chosen) {
    const line = `${count}× ${oneLine(scrub(text))}`;
    if (Buffer.byteLength([...shown, line].join("\n")) <= maxBytes - 40) shown.push(line);
  }
  const hidden = errors.length - shown.length;
  return [...shown, ...(hidden > 0 ? [`and ${hidden} more distinct errors`] : [])].join("\n");
}
