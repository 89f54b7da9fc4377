import type { ProcessIdentity } from "./process.ts";

export interface JobScript {
  path: string;
  /** Unset where git does not track it. */
  revision?: string;
  uncommitted?: boolean;
}

/** Times named `UpMs` count from boot, so that setting the clock ends no job. */
export interface Job {
  id: string;
  name: string;
  /** The program and its script. Arguments may hold secrets, and are never stored. */
  command: string;
  script?: JobScript;
  by: string;
  startedAtMs: number;
  startedUpMs: number;
  limitMs: number;
  stallMs: number;
  endWhenStuck: boolean;
  progressFile?: { path: string; startBytes: number };
  counter?: { url: string; json?: string; metric?: string };
  wrapper: ProcessIdentity;
  /** Leads the job's process group. Unset until it has started. */
  leader?: ProcessIdentity;
}

/** What the wrapper has seen of a job's output. */
export interface Pulse {
  id: string;
  atUpMs: number;
  movedUpMs: number;
  /** Condensed and scrubbed. */
  excerpt: string;
}

export interface JobEnd {
  /** `lost`: its wrapper died, so nobody saw how it ended. */
  outcome: "succeeded" | "failed" | "limit" | "stuck" | "lost";
  exitCode?: number;
  endedAtMs: number;
}

export type EndedJob = Pick<Job, "id" | "name" | "command" | "script" | "by" | "startedAtMs" | "limitMs"> &
  JobEnd;

export interface SecondOpinion {
  url: string;
  model: string;
  apiKey?: string;
  timeoutMs: number;
  callsPerHour: number;
  pricePerMillionTokens: number;
  maxCostPerRun: number;
  maxCostPerHour: number;
}

export interface JobPolicy {
  strayAfterMs?: number;
  ignore?: string[];
  secondOpinion?: SecondOpinion;
}

/** The value of HEAL_INVOKED_BY in a job, by which its processes are known once their leader is gone. */
export function markOf({ name, id }: Pick<Job, "name" | "id">): string {
  return `heal job ${name} (${id})`;
}
