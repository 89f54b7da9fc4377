import { constants, fstatSync, readSync, type Stats, statSync } from "node:fs";
import type { StateDirectory } from "./directory.ts";
import { tolerating } from "./directory-errors.ts";
import { withFile } from "./directory-files.ts";

const NEWLINE = 0x0a;
const WINDOW_BYTES = 16 * 1024;

export interface Segment {
  /** Relative to the state directory. */
  name: string;
  firstSeq: number;
}

export interface Line {
  /** Without the newline. */
  bytes: Buffer;
  offset: number;
  /** False for a last line with no newline: torn, or being written. */
  ended: boolean;
}

export function segmentFrom(firstSeq: number): Segment {
  return { name: `audit/${String(firstSeq).padStart(12, "0")}.jsonl`, firstSeq };
}

/** Oldest first. */
export function listSegments(directory: StateDirectory): Segment[] {
  return directory
    .list("audit")
    .filter((name) => /^\d{12}\.jsonl$/.test(name))
    .map((name) => segmentFrom(Number.parseInt(name, 10)));
}

export function statSegment(directory: StateDirectory, segment: Segment): Stats | undefined {
  return directory.explaining(() => statSync(directory.path(segment.name), { throwIfNoEntry: false }));
}

export function* splitLines(bytes: Buffer, base = 0): Generator<Line> {
  for (let start = 0; start < bytes.length; ) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    yield { bytes: bytes.subarray(start, end), offset: base + start, ended: newline >= 0 };
    start = end + 1;
  }
}

export function linesFrom(directory: StateDirectory, segment: Segment, offset: number): Iterable<Line> {
  return splitLines(readRange(directory, segment, offset, Number.POSITIVE_INFINITY), offset);
}

/** Reads a window at a time from the end, so the newest lines cost the same in a segment of any size. */
export function* linesBackwards(directory: StateDirectory, segment: Segment): Generator<Line> {
  let end = statSegment(directory, segment)?.size ?? 0;
  let window = WINDOW_BYTES;
  while (end > 0) {
    const start = Math.max(0, end - window);
    // A window's first line may have begun before it.
    const lines = [...splitLines(readRange(directory, segment, start, end), start)].slice(start > 0 ? 1 : 0);
    if (lines[0]) end = lines[0].offset;
    else if (start === 0) return;
    else window *= 2;
    yield* lines.reverse();
  }
}

/** Empty where retention has dropped the segment meanwhile. Holds no descriptor for a lazy reader to leak. */
function readRange(directory: StateDirectory, segment: Segment, start: number, end: number): Buffer {
  const read = (fd: number): Buffer => {
    const bytes = Buffer.alloc(Math.max(0, Math.min(end, fstatSync(fd).size) - start));
    return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, start));
  };
  const found = directory.explaining(() =>
    tolerating(["ENOENT"], () => withFile(directory.path(segment.name), constants.O_RDONLY, read)),
  );
  return found ?? Buffer.alloc(0);
}
