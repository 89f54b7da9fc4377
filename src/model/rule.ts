/** The failures that a rule is for. */
export interface RuleContext {
  service: string;
  /** The fault, or the slow pass's finding. */
  symptom: string;
  /** Names the shape of an error line that the log must show. Unset: any log. */
  log?: string;
}

/** A rule can only reorder, skip and stop sooner. Nothing here can name an action into the allowlist. */
export interface RuleEffect {
  first?: string;
  skip?: string[];
  /** Tell a person after this many tries. */
  escalateAfter?: number;
}

export interface Rule {
  id: string;
  version: number;
  when: RuleContext;
  effect: RuleEffect;
}

/** What people and outcomes have said of a rule or candidate. */
export interface RuleStanding {
  /** Failures in a row. */
  failures?: number;
  feedback?: number;
  rejected?: boolean;
  /** Versions up to this one are never loaded again. */
  revokedThrough?: number;
}

/** What the audit log keeps of a closed incident. */
export interface Lesson {
  incident: string;
  service: string;
  symptom: string;
  reason: string;
  openedAtMs: number;
  closedAtMs: number;
  evidence?: Evidence;
  tried: string[];
  /** Unset where it recovered by itself, or a person mended it. */
  curedBy?: string;
  /** What a person did. */
  note?: string;
}

/** What the container showed when the incident opened. */
export interface Evidence {
  /** The commonest error line, scrubbed, and the name of its shape. */
  line?: string;
  log?: string;
  imageId: string;
  createdAtMs: number;
}

export type RuleState =
  "candidate" | "ready" | "active" | "review" | "suspended" | "ignored" | "rejected" | "revoked";

export interface Candidate {
  id: string;
  when: RuleContext;
  effect: RuleEffect;
  /** The error line that `when.log` stands for. */
  line?: string;
  /** From its incidents alone, before people's feedback, and not yet held between 1 and 5. */
  merit: number;
  /** The incidents that confirm it. */
  incidents: string[];
  failures: number;
  lastSeenAtMs: number;
  notes: string[];
}

/** A candidate or a rule, as `heal rules list` shows it. */
export interface RuleEntry extends Omit<Candidate, "merit"> {
  state: RuleState;
  score: number;
  runs: number;
  version?: number;
  /** One sentence: when, and what then. */
  summary: string;
  /** Why it is marked for review, suspended or ignored. */
  remark?: string;
}
