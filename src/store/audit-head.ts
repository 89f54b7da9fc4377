import type { AuditHead } from "../model/audit.ts";
import { GENESIS, intactEntry } from "./audit-entry.ts";
import { linesBackwards, listSegments, type Segment } from "./audit-segments.ts";
import type { StateDirectory } from "./directory.ts";

/** Outside the audit folder, and written after the entries: the log may be ahead of it, never behind. */
export const HEAD_FILE = "audit-head.json";

export interface ChainEnd {
  /** What the next entry follows. */
  head: AuditHead;
  /** The head file names an entry that the log does not end with. */
  damaged: boolean;
  headFileMissing: boolean;
}

export function writeHeadFile(directory: StateDirectory, { seq, hash }: AuditHead): void {
  directory.write(HEAD_FILE, `${JSON.stringify({ v: 1, seq, hash })}\n`);
}

/** Undefined where it is missing or damaged. */
export function readHeadFile(directory: StateDirectory): AuditHead | undefined {
  const text = directory.read(HEAD_FILE);
  try {
    const { v, seq, hash } = JSON.parse(text ?? "");
    return v === 1 && Number.isSafeInteger(seq) && seq >= 0 && typeof hash === "string"
      ? { seq, hash }
      : undefined;
  } catch {
    return undefined;
  }
}

/** After a loss the chain goes on from the head file, so that the gap stays for verification to find. */
export function findChainEnd(directory: StateDirectory): ChainEnd {
  const stored = readHeadFile(directory);
  const newest = newestIntact(directory, listSegments(directory));
  if (!stored) return { head: newest, damaged: false, headFileMissing: true };
  const damaged = newest.seq < stored.seq || (newest.seq === stored.seq && newest.hash !== stored.hash);
  return { head: damaged ? stored : newest, damaged, headFileMissing: false };
}

function newestIntact(directory: StateDirectory, segments: Segment[]): AuditHead {
  for (const segment of segments.toReversed()) {
    for (const line of linesBackwards(directory, segment)) {
      const entry = intactEntry(line.bytes);
      if (entry) return { seq: entry.seq, hash: entry.hash };
    }
  }
  return GENESIS;
}
