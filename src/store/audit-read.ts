import { setTimeout as sleep } from "node:timers/promises";
import type { AuditEntry } from "../model/audit.ts";
import { parseEntry } from "./audit-entry.ts";
import { findChainEnd } from "./audit-head.ts";
import {
  type Line,
  linesBackwards,
  linesFrom,
  listSegments,
  type Segment,
  statSegment,
} from "./audit-segments.ts";
import type { StateDirectory } from "./directory.ts";

/** Polled: inotify needs the folder to exist, and its watches run out on busy hosts. */
const POLL_MS = 200;

interface Cursor {
  segment: Segment;
  inode: number | undefined;
  /** Always the start of a line, so that mending a torn tail cannot mislead it. */
  offset: number;
}

/** Oldest first. Skips lines that do not parse. */
export function* readAudit(directory: StateDirectory): Iterable<AuditEntry> {
  for (const segment of listSegments(directory)) yield* entriesOf(linesFrom(directory, segment, 0));
}

/** Newest first. Skips lines that do not parse. */
export function* readAuditBackwards(directory: StateDirectory): Iterable<AuditEntry> {
  for (const segment of listSegments(directory).reverse())
    yield* entriesOf(linesBackwards(directory, segment));
}

/** Every entry after `afterSeq`, once and in order, until `signal` is aborted. Holds one segment at most. */
export async function* followAudit(
  directory: StateDirectory,
  afterSeq: number,
  signal: AbortSignal,
): AsyncIterable<AuditEntry> {
  let lastSeq = afterSeq;
  let cursor: Cursor | undefined;
  let displaced = false;
  while (!signal.aborted) {
    // Listed before the read: a segment that already had a successor is then known to be complete.
    const segments = listSegments(directory);
    if (cursor && !stillValid(directory, cursor)) {
      cursor = undefined;
      displaced = true;
    }
    if (!cursor) {
      // A person moved the log away, and a new chain counts from 1.
      if (displaced && findChainEnd(directory).head.seq < lastSeq) lastSeq = 0;
      cursor = cursorAt(
        directory,
        segments.findLast(({ firstSeq }) => firstSeq <= lastSeq + 1) ?? segments[0],
      );
    }
    if (cursor) {
      for (const line of linesFrom(directory, cursor.segment, cursor.offset)) {
        if (signal.aborted) return;
        if (!line.ended) break;
        cursor.offset = line.offset + line.bytes.length + 1;
        const entry = parseEntry(line.bytes);
        if (!entry || entry.seq <= lastSeq) continue;
        lastSeq = entry.seq;
        yield entry;
      }
    }
    const reached = cursor?.segment.firstSeq ?? Number.POSITIVE_INFINITY;
    const next = segments.find(({ firstSeq }) => firstSeq > reached);
    if (next) cursor = cursorAt(directory, next);
    // It rejects only when aborted, which ends the loop.
    else await sleep(POLL_MS, undefined, { signal }).catch(() => {});
  }
}

function cursorAt(directory: StateDirectory, segment: Segment | undefined): Cursor | undefined {
  return segment && { segment, inode: statSegment(directory, segment)?.ino, offset: 0 };
}

function stillValid(directory: StateDirectory, cursor: Cursor): boolean {
  const found = statSegment(directory, cursor.segment);
  return found !== undefined && found.ino === cursor.inode && found.size >= cursor.offset;
}

function* entriesOf(lines: Iterable<Line>): Generator<AuditEntry> {
  for (const line of lines) {
    const entry = parseEntry(line.bytes);
    if (entry) yield entry;
  }
}
