export interface Embeddings {
  url: string;
  model: string;
  apiKey?: string;
  /** For all the calls of one search. */
  timeoutMs: number;
}

export interface RecallPolicy {
  /** Absolute path. */
  runbooks?: string;
  embeddings?: Embeddings;
}

/** Something that can be found. Every text in it is scrubbed. */
export interface Passage {
  kind: "incident" | "note" | "rule" | "runbook";
  id: string;
  title: string;
  text: string;
  /** Where to read more: an audit entry, a command, or a file and line. */
  source: string;
  /** ISO 8601, UTC. */
  at?: string;
  service?: string;
  incident?: string;
  /** A rule's state, or whether an incident is open or closed. */
  state?: string;
  curedBy?: string;
  /** What a person did about an incident. */
  note?: string;
}

export interface Hit extends Passage {
  score: number;
  snippet: string;
}

export interface Recollection {
  mode: "keyword" | "hybrid";
  /** Why the search was by keywords alone. */
  reason?: string;
  hits: Hit[];
  indexed: number;
  unchanged: number;
  /** What was left out or could not be kept, each with its cure. */
  warnings: string[];
}
