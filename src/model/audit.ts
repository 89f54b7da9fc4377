import type { Lesson } from "./rule.ts";

/** What heal writes to the audit log. The log adds the time, the sequence number and the hashes. */
export interface AuditRecord {
  kind:
    | "intent"
    | "step"
    | "release"
    | "rule"
    | "outcome"
    | "denied"
    | "opened"
    | "escalated"
    | "closed"
    | "resumed"
    | "verdict"
    | "pause"
    | "resume"
    | "reset"
    | "ack"
    | "lock"
    | "notice"
    | "run"
    | "retention";
  /** One sentence for people. */
  text: string;
  loop?: string;
  service?: string;
  incident?: string;
  action?: string;
  container?: string;
  outcome?: string;
  /** What a program needs to replay the entry. Plain JSON. */
  data?: Record<string, unknown>;
}

export interface AuditEntry extends AuditRecord {
  v: 1;
  seq: number;
  /** ISO 8601, UTC. */
  at: string;
  prev: string;
  hash: string;
}

/** The newest entry of the chain. */
export interface AuditHead {
  seq: number;
  hash: string;
}

/** The end of an incident that a repair of heal's plausibly cured, with nobody's help. */
export function isCure({ kind, data }: AuditRecord): boolean {
  return kind === "closed" && !data?.escalated && !!(data?.lesson as Lesson | undefined)?.curedBy;
}

/** The end of a pass that repaired nothing, or that left the work to another run. */
export function isIdlePass({ kind, loop, outcome, text }: AuditRecord): boolean {
  if (kind !== "run" || loop === "post-deploy") return false;
  return outcome === "skipped" || /\. Done: checked \d+ services?\. Next: /.test(text);
}
