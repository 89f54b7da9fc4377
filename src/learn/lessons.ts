import type { AuditEntry } from "../model/audit.ts";
import type { Lesson } from "../model/rule.ts";

export interface Past {
  /** Oldest first, each incident once. */
  lessons: Lesson[];
  /** How far back the audit log reaches. */
  sinceMs: number;
}

/** What the audit log says of closed incidents, with the notes that people added. */
export function pastOf(entries: Iterable<AuditEntry>): Past {
  const lessons = new Map<string, Lesson>();
  let sinceMs = Number.POSITIVE_INFINITY;
  for (const { kind, incident = "", data, at } of entries) {
    if (sinceMs === Number.POSITIVE_INFINITY) sinceMs = Date.parse(at);
    if (kind === "closed" && data?.lesson) lessons.set(incident, data.lesson as Lesson);
    const closed = kind === "reset" && typeof data?.note === "string" ? lessons.get(incident) : undefined;
    if (closed) closed.note = String(data?.note);
  }
  return { lessons: [...lessons.values()], sinceMs };
}
