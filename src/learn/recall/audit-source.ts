import type { AuditEntry } from "../../model/audit.ts";
import { fingerprint } from "../../model/fingerprint.ts";
import type { Passage } from "../../model/recall.ts";
import type { Lesson } from "../../model/rule.ts";
import { parseEntry } from "../../store/audit-entry.ts";
import { linesFrom, listSegments, type Segment, statSegment } from "../../store/audit-segments.ts";
import type { StateDirectory } from "../../store/directory.ts";
import type { Indexed, Indexer } from "./indexer.ts";

/** Reading this much again costs less than writing the index again. */
const WORTH_SAVING_BYTES = 256 * 1024;

/** What one segment of the audit log has given: notes, and the parts of incidents. */
export interface IndexedSegment {
  name: string;
  inode: number;
  size: number;
  modifiedMs: number;
  /** The last whole line that was read. The log is chained, so its hash stands for all before it. */
  last?: { offset: number; digest: string };
  entries: Indexed[];
}

export function indexAudit(
  directory: StateDirectory,
  earlier: IndexedSegment[],
  indexer: Indexer,
): IndexedSegment[] {
  const segments = listSegments(directory).flatMap((segment) => {
    const found = statSegment(directory, segment);
    if (!found) return [];
    const known = earlier.find(({ name }) => name === segment.name);
    const now = { name: segment.name, inode: found.ino, size: found.size, modifiedMs: found.mtimeMs };
    const isSameFile = known?.inode === now.inode;
    if (isSameFile && known.size === now.size && known.modifiedMs === now.modifiedMs) return [known];

    const added = isSameFile && now.size > known.size && readAfter(directory, segment, known.last);
    if (added) {
      indexer.changed ||= now.size - known.size > WORTH_SAVING_BYTES;
      return [{ ...now, last: added.last, entries: [...known.entries, ...indexer.index(added.passages)] }];
    }
    indexer.changed = true;
    const all = readAfter(directory, segment, undefined);
    return [{ ...now, last: all?.last, entries: indexer.index(all?.passages ?? [], known?.entries) }];
  });
  indexer.changed ||= segments.length !== earlier.length;
  return segments;
}

/** Nothing, where the line `after` is no longer there. */
function readAfter(
  directory: StateDirectory,
  segment: Segment,
  after: IndexedSegment["last"],
): { passages: Passage[]; last: IndexedSegment["last"] } | undefined {
  const lines = [...linesFrom(directory, segment, after?.offset ?? 0)].filter(({ ended }) => ended);
  if (after && fingerprint(String(lines[0]?.bytes)) !== after.digest) return undefined;
  const passages = lines.slice(after ? 1 : 0).flatMap(({ bytes }) => {
    const entry = parseEntry(bytes);
    return (entry && (noteIn(entry) ?? incidentPartIn(entry))) ?? [];
  });
  const last = lines.at(-1);
  return { passages, last: last && { offset: last.offset, digest: fingerprint(String(last.bytes)) } };
}

function noteIn({ kind, seq, at, service, incident, data }: AuditEntry): Passage | undefined {
  const text = data?.note;
  if (kind !== "reset" || typeof text !== "string" || !text.trim()) return undefined;
  const source = `audit entry ${seq}`;
  return { kind: "note", id: `note-${seq}`, title: titleOf(service), text, source, at, service, incident };
}

function incidentPartIn({ kind, seq, at, service, incident, text, data }: AuditEntry): Passage | undefined {
  if (typeof incident !== "string" || !["opened", "escalated", "closed"].includes(kind)) return undefined;
  const { reason, evidence, tried, curedBy, note }: Partial<Lesson> = data?.lesson ?? {};
  const lines = [
    reason,
    evidence?.line,
    text,
    Array.isArray(tried) && tried.length > 0 && `Tried: ${tried.join(", ")}`,
    curedBy && `Cured by ${curedBy}`,
    note,
  ];
  return {
    kind: "incident",
    id: incident,
    title: `${titleOf(service)} (${incident})`,
    text: lines.filter(Boolean).join("\n"),
    source: `audit entry ${seq}`,
    at,
    service,
    state: kind === "closed" ? "closed" : "open",
    curedBy,
    note,
  };
}

function titleOf(service: string | undefined): string {
  return typeof service === "string" ? service : "host";
}

/** The notes, and each incident as one entry: its parts may lie in several segments. */
export function joinAudit(segments: IndexedSegment[]): Indexed[] {
  const incidents = new Map<string | undefined, Indexed>();
  const notes: Indexed[] = [];
  for (const entry of segments.flatMap(({ entries }) => entries)) {
    if (entry.kind === "note") {
      notes.push(entry);
      const about = incidents.get(entry.incident);
      if (about) incidents.set(about.id, { ...about, note: entry.text });
    } else {
      const begun = incidents.get(entry.id);
      incidents.set(entry.id, begun ? joined(begun, entry) : entry);
    }
  }
  return [...incidents.values(), ...notes];
}

function joined(begun: Indexed, part: Indexed): Indexed {
  const text = [...new Set(`${begun.text}\n${part.text}`.split("\n"))].join("\n");
  return {
    ...begun,
    text,
    state: part.state,
    curedBy: part.curedBy,
    note: part.note ?? begun.note,
    digest: fingerprint(`${begun.title}\n${text}`, 16),
    terms: begun.terms + part.terms,
    termCount: begun.termCount + part.termCount,
  };
}
