import { closeSync, openSync, readFileSync } from "node:fs";
import type { AuditEntry, AuditHead } from "../model/audit.ts";
import { GENESIS, intactEntry, keptFrom, parseEntry, recordsLostHead } from "./audit-entry.ts";
import { HEAD_FILE, readHeadFile } from "./audit-head.ts";
import { readAudit } from "./audit-read.ts";
import { listSegments, splitLines } from "./audit-segments.ts";
import type { StateDirectory } from "./directory.ts";
import { tolerating } from "./directory-errors.ts";

export type Verification =
  { ok: true; entries: number; head?: AuditHead; tornTail: boolean } | { ok: false; problem: string };

const MOST_LOOKS = 10;

interface OpenSegment {
  path: string;
  fd: number;
}

interface Placed {
  entry: AuditEntry;
  /** File and line. */
  place: string;
}

/** Takes no guard and writes nothing. A problem counts once two looks agree: a writer's doing does not last. */
export function verifyAudit(directory: StateDirectory): Verification {
  let result = look(directory);
  for (let looks = 1; !result.ok && looks < MOST_LOOKS; looks++) {
    const again = look(directory);
    if (!again.ok && again.problem === result.problem) break;
    result = again;
  }
  return result;
}

function look(directory: StateDirectory): Verification {
  // The head first, since a writer puts it last.
  const stored = readHeadFile(directory);
  const segments: OpenSegment[] = [];
  try {
    return directory.explaining(() => {
      // All at once, so that retention cannot take one away during the walk.
      for (const { name } of listSegments(directory)) {
        const path = directory.path(name);
        const fd = tolerating(["ENOENT"], () => openSync(path, "r"));
        if (fd === undefined) return failed(`${path} is listed but cannot be found.`);
        segments.push({ path, fd });
      }
      return walk(directory, segments, stored);
    });
  } finally {
    for (const { fd } of segments) closeSync(fd);
  }
}

function walk(
  directory: StateDirectory,
  segments: OpenSegment[],
  stored: AuditHead | undefined,
): Verification {
  let first: Placed | undefined;
  let last: Placed | undefined;
  let dueFrom = 1;
  let tornTail = false;

  for (const segment of segments) {
    let number = 0;
    for (const line of splitLines(readFileSync(segment.fd))) {
      const place = `${segment.path}, line ${++number}`;
      const entry = intactEntry(line.bytes);
      if (!entry && !line.ended && segment === segments.at(-1)) {
        tornTail = true;
        break;
      }
      if (!entry) return failed(damage(place, line.bytes, last));
      const current = { entry, place };
      const problem = (last && brokenLink(directory, last, current)) ?? againstHead(current, stored);
      if (problem) return failed(problem);
      dueFrom = Math.max(dueFrom, keptFrom(entry) ?? 1);
      first ??= current;
      last = current;
    }
  }

  const problem = lostEnd(directory, last, stored);
  if (problem) return failed(problem);
  if (!first || !last) return { ok: true, entries: 0, tornTail };
  if (first.entry.seq > dueFrom) {
    return failed(`${first.place}: ${entriesWere(dueFrom, first.entry.seq - 1)} removed before this line.`);
  }
  const { seq, hash } = last.entry;
  return { ok: true, entries: seq - first.entry.seq + 1, head: { seq, hash }, tornTail };
}

function damage(place: string, bytes: Buffer, last: Placed | undefined): string {
  const claimed = parseEntry(bytes);
  if (claimed)
    return `${place}: entry ${last ? last.entry.seq + 1 : claimed.seq} was edited: its hash does not match.`;
  const due = last ? `entry ${last.entry.seq + 1}` : "the first entry";
  return `${place}: ${due} was due here, but the line was edited or inserted and is no audit entry.`;
}

function brokenLink(directory: StateDirectory, last: Placed, { entry, place }: Placed): string | undefined {
  const due = last.entry.seq + 1;
  if (entry.seq === due) {
    if (entry.prev === last.entry.hash) return undefined;
    return `${last.place}: entry ${last.entry.seq} was edited or replaced: entry ${due} follows a different one.`;
  }
  if (entry.seq < due)
    return `${place}: entry ${entry.seq} was reordered or repeated: entry ${due} was due here.`;
  for (const other of readAudit(directory)) {
    if (other.seq === due) return `${place}: entry ${due} was reordered: entry ${entry.seq} is in its place.`;
  }
  return `${place}: ${entriesWere(due, entry.seq - 1)} removed before this line.`;
}

function againstHead({ entry, place }: Placed, stored: AuditHead | undefined): string | undefined {
  if (recordsLostHead(entry)) {
    return `${place}: ${HEAD_FILE} had been removed or damaged, so entries before entry ${entry.seq} may be lost.`;
  }
  if (entry.seq !== stored?.seq || entry.hash === stored.hash) return undefined;
  return `${place}: entry ${entry.seq} was edited or replaced: ${HEAD_FILE} names a different one.`;
}

function lostEnd(
  directory: StateDirectory,
  last: Placed | undefined,
  stored: AuditHead | undefined,
): string | undefined {
  const { seq } = last?.entry ?? GENESIS;
  if (!stored) {
    if (!last) return undefined;
    return `${directory.path(HEAD_FILE)} was removed or damaged, so entries after entry ${seq} may be lost.`;
  }
  if (seq >= stored.seq) return undefined;
  const lost = entriesWere(seq + 1, stored.seq);
  return last
    ? `${last.place}: ${lost} removed after this line.`
    : `${directory.path("audit")}: ${lost} removed.`;
}

function entriesWere(from: number, to: number): string {
  return from === to ? `entry ${from} was` : `entries ${from} to ${to} were`;
}

function failed(problem: string): Verification {
  return { ok: false, problem };
}
