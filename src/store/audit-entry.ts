import { createHash } from "node:crypto";
import type { AuditEntry, AuditHead, AuditRecord } from "../model/audit.ts";

/** What the first entry follows. */
export const GENESIS: AuditHead = { seq: 0, hash: "0".repeat(64) };

/** The writer's record that it found entries and no head file. Verification fails on it. */
export const HEAD_LOST: AuditRecord = {
  kind: "notice",
  text: "The audit log's head file was missing or damaged, so entries before this one may have been removed.",
  data: { audit_head_lost: true },
};

/** The hash covers the line's own bytes without the `hash` field, so no canonical JSON is needed. */
export function sealEntry(
  record: AuditRecord,
  after: AuditHead,
  nowMs: number,
): { line: Buffer; head: AuditHead } {
  const stamp = { v: 1, seq: after.seq + 1, at: new Date(nowMs).toISOString() };
  // The stamp comes first for readers, and again so that a record cannot overrule it.
  const json = JSON.stringify({ ...stamp, ...record, ...stamp, prev: after.hash, hash: undefined });
  const open = Buffer.from(json.slice(0, -1));
  const hash = hashOf(open);
  return { line: Buffer.concat([open, Buffer.from(`${seal(hash)}\n`)]), head: { seq: stamp.seq, hash } };
}

export function parseEntry(line: Buffer): AuditEntry | undefined {
  try {
    const entry: AuditEntry = JSON.parse(line.toString());
    const texts = [entry.at, entry.kind, entry.text, entry.prev, entry.hash];
    const sound =
      entry.v === 1 && Number.isSafeInteger(entry.seq) && texts.every((text) => typeof text === "string");
    return sound ? entry : undefined;
  } catch {
    return undefined;
  }
}

/** The entry on this line, if it still matches its own hash. */
export function intactEntry(line: Buffer): AuditEntry | undefined {
  const entry = parseEntry(line);
  if (!entry) return undefined;
  const cut = line.length - seal(entry.hash).length;
  const intact =
    line.subarray(cut).toString() === seal(entry.hash) && hashOf(line.subarray(0, cut)) === entry.hash;
  return intact ? entry : undefined;
}

export function retentionRecord(dropped: string[], firstSeq: number): AuditRecord {
  return {
    kind: "retention",
    text: `Dropped the audit entries before number ${firstSeq}, to keep within the retention limit.`,
    data: { dropped, first_seq: firstSeq },
  };
}

/** The oldest entry that must still be there, where this one records a drop. */
export function keptFrom(entry: AuditEntry): number | undefined {
  const firstSeq = entry.data?.first_seq;
  return entry.kind === "retention" && typeof firstSeq === "number" ? firstSeq : undefined;
}

export function recordsLostHead(entry: AuditEntry): boolean {
  return entry.kind === HEAD_LOST.kind && entry.data?.audit_head_lost === true;
}

function seal(hash: string): string {
  return `,"hash":"${hash}"}`;
}

function hashOf(open: Buffer): string {
  return createHash("sha256").update(open).update("}").digest("hex");
}
