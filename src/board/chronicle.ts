import { type AuditEntry, isCure } from "../model/audit.ts";
import { readAuditBackwards } from "../store/audit-read.ts";
import type { StateDirectory } from "../store/directory.ts";
import type { Chart, Step } from "./shapes.ts";

/** A week of a daemon's passes. The start must not take longer as the log grows. */
const MOST_RECALLED = 20_000;
const MOST_SUBJECTS = 2000;
const MOST_STEPS = 100;
/** More than a page shows, so that a filter has something to find. */
const MOST_ACTIVITY = 2000;
const MOST_CLOSED = 200;
/** A verdict is written just before the incident that it opens. */
const LEAD_MS = 2000;

export function stepOf({ seq, at, kind, text, service, incident, loop, action, outcome }: AuditEntry): Step {
  return { seq, atMs: Date.parse(at), kind, text, service, incident, loop, action, outcome };
}

interface Subject {
  steps: Step[];
  repairs: Chart["repairs"];
  healed?: Step;
}

/** A bounded memory of the audit log, by service. */
export class Chronicle {
  seq = 0;
  readonly activity: Step[] = [];
  readonly closed: Step[] = [];
  private readonly subjects = new Map<string, Subject>();

  recall(directory: StateDirectory): void {
    const entries: AuditEntry[] = [];
    for (const entry of readAuditBackwards(directory)) if (entries.push(entry) >= MOST_RECALLED) break;
    for (const entry of entries.reverse()) this.add(entry);
  }

  add(entry: AuditEntry): void {
    const step = stepOf(entry);
    this.seq = step.seq;
    if (!isRoutine(step)) append(this.activity, step, MOST_ACTIVITY);
    if (step.kind === "closed") append(this.closed, step, MOST_CLOSED);
    const key = step.service ?? step.incident;
    if (key === undefined) return;
    const subject = this.touch(key);
    append(subject.steps, step, MOST_STEPS);
    if (step.kind === "intent" && entry.data?.charged)
      append(subject.repairs, { atMs: step.atMs, action: step.action ?? "repair" }, MOST_STEPS);
    if (step.kind === "closed") subject.healed = isCure(entry) ? step : undefined;
  }

  /** An incident's own entries, and what else befell its service meanwhile. */
  timeline(id: string, service: string | undefined, untilMs = Number.POSITIVE_INFINITY): Step[] {
    const steps = this.subjects.get(service ?? id)?.steps ?? [];
    const fromMs = (steps.find(({ incident }) => incident === id)?.atMs ?? untilMs) - LEAD_MS;
    return steps.filter(({ incident, atMs }) =>
      incident ? incident === id : atMs >= fromMs && atMs <= untilMs,
    );
  }

  stepsOf(service: string): Step[] {
    return this.subjects.get(service)?.steps ?? [];
  }

  repairs(service: string): Chart["repairs"] {
    return this.subjects.get(service)?.repairs ?? [];
  }

  /** The end of the service's latest incident, if heal cured it alone. */
  healed(service: string): Step | undefined {
    return this.subjects.get(service)?.healed;
  }

  private touch(key: string): Subject {
    const subject = this.subjects.get(key) ?? { steps: [], repairs: [] };
    this.subjects.delete(key);
    this.subjects.set(key, subject);
    if (this.subjects.size > MOST_SUBJECTS) this.subjects.delete(this.subjects.keys().next().value ?? "");
    return subject;
  }
}

/** The end of a pass. There is one every minute, and the list of loops says as much. */
function isRoutine({ kind, loop }: Step): boolean {
  return kind === "run" && loop !== "post-deploy";
}

function append<T>(list: T[], item: T, most: number): void {
  if (list.push(item) > most) list.shift();
}
