import { StringDecoder } from "node:string_decoder";
import { distinctLines } from "../incident/condense.ts";
import type { Scrub } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import { DAY, SECOND } from "../model/time.ts";

const LONGEST_LINE = 2000;
const REMEMBERED_LINES = 2000;
const REMEMBERED_SHAPES = 100;
const SHOWN_SHAPES = 5;
/** With this much progress since the last reading, more lines would only slow the job down. */
const ENOUGH_NEW_LINES = 1000;
/** A line that grows in this many writes is a row of dots, not a line that a buffer has split. */
const GROWING_WRITES = 8;

const TIME_OF_DAY =
  /(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d{1,2}:\d\d:\d\d(?:[.,]\d{1,9})?|^\[ *\d{1,9}\.\d{1,9}\]/g;
const EPOCH = /\b(\d{10})(?:\d{3}|\.\d{1,9})?\b/g;
/** As in "4711 done, 0 errors", which is no error. */
const TALLY =
  /\b(?:0|no) (?:errors?|failed)\b|\b\d{1,12} (?:errors|failures)\b|[,(] ?\d{1,12} failed\b|\b(?:errors|failures|retries)"?[=:] ?\d+|\bfailed"?(?:= ?\d+|: ?0\b)|\berr(?:or)?"?[=:] ?(?:null|nil|none|false|0)\b/gi;
const RETRY =
  /\bretry|\bback(?:ing)?[ -]?off|rate.?limit|\bthrottl|\b(?:HTTP|status)\S{0,5} ?(?:429|5\d\d)\b/i;

/** Tells a job's new output from the same thing over and over, in bounded memory. */
export class OutputMeter {
  private readonly recent = new Set<string>();
  /** What came since the last progress, by shape. */
  private readonly repeats = new Map<string, { text: string; count: number }>();
  private lastProgress = "";
  private newLines = 0;

  /** Gives the function that takes one stream's bytes. */
  stream(): (chunk: Buffer) => void {
    const decoder = new StringDecoder();
    let open = "";
    let writes = 0;
    // Part of the open line was dropped. The rest may begin with half of a secret, so it is never kept.
    let cut = false;
    return (chunk) => {
      if (this.newLines >= ENOUGH_NEW_LINES) {
        [open, cut] = ["", chunk.at(-1) !== 0x0a];
        return;
      }
      const lines = (open + decoder.write(chunk)).split(/[\r\n]/);
      open = lines.pop() ?? "";
      for (const line of lines) {
        if (!cut) this.take(line);
        cut = false;
      }
      writes = lines.length > 0 ? 0 : writes + 1;
      const overlong = open.length > LONGEST_LINE;
      if ((overlong || writes >= GROWING_WRITES) && !errorShape(open.slice(0, LONGEST_LINE))) this.newLines++;
      if (overlong) [open, cut] = ["", true];
    };
  }

  /** Whether there was progress since the last call. */
  moved(): boolean {
    const moved = this.newLines > 0;
    this.newLines = 0;
    return moved;
  }

  /** The last line that was progress, and the most frequent ones since. */
  excerpt(scrub: Scrub): string {
    const repeats = [...this.repeats.values()].sort((a, b) => b.count - a.count).slice(0, SHOWN_SHAPES);
    return [
      ...(this.lastProgress ? [`Last new line: ${oneLine(scrub(this.lastProgress))}`] : []),
      ...repeats.map(({ text, count }) => `${count}× ${oneLine(scrub(text))}`),
    ].join("\n");
  }

  private take(whole: string): void {
    if (!whole.trim()) return;
    const head = whole.slice(0, LONGEST_LINE);
    // Cut between words, so that no half of a secret is left.
    const text = copy(head === whole ? whole : `${head.slice(0, head.lastIndexOf(" ") + 1)}…`);
    const shape = errorShape(head);
    const key = shape ?? copy(withoutTimestamps(head));
    if (shape === undefined && !this.recent.has(key)) {
      this.recent.add(key);
      forgetOldest(this.recent, REMEMBERED_LINES);
      this.repeats.clear();
      this.lastProgress = text;
      this.newLines++;
      return;
    }
    const count = (this.repeats.get(key)?.count ?? 0) + 1;
    this.repeats.delete(key);
    this.repeats.set(key, { text, count });
    forgetOldest(this.repeats, REMEMBERED_SHAPES);
  }
}

/** A bare date, or a long number that is not the present time, may be the very thing that the job works through. */
function withoutTimestamps(text: string): string {
  const isNow = (seconds: string): boolean => Math.abs(Number(seconds) * SECOND - Date.now()) < DAY;
  return text.replace(TIME_OF_DAY, "").replace(EPOCH, (whole, seconds) => (isNow(seconds) ? "" : whole));
}

/** Unset for a line that is neither an error nor a retry. */
function errorShape(text: string): string | undefined {
  const plain = text.replace(TALLY, "");
  const [line] = distinctLines(plain);
  return line && (line.isError || RETRY.test(plain)) ? line.shape : undefined;
}

/** A slice of a string keeps the whole chunk that it came from in memory. */
function copy(text: string): string {
  return Buffer.from(text).toString();
}

function forgetOldest(entries: Set<string> | Map<string, unknown>, most: number): void {
  if (entries.size > most) entries.delete(entries.keys().next().value ?? "");
}
