import type { ServiceState, Stop } from "../model/report.ts";
import type { LastDeploy } from "../store/last-deploy.ts";

// All that reaches the browser. Nothing of the state or the audit log is passed on whole.

export type Tone = "good" | "info" | "warn" | "bad";

/** An audit entry, without its data and hashes. */
export interface Step {
  seq: number;
  atMs: number;
  kind: string;
  text: string;
  service?: string;
  incident?: string;
  loop?: string;
  action?: string;
  outcome?: string;
}

export interface Chart {
  /** [time, value], oldest first. */
  points: [number, number][];
  /** False where only the order of the points is known. */
  timed: boolean;
  repairs: { atMs: number; action: string }[];
}

export interface ServiceView {
  name: string;
  state: ServiceState;
  reason: string;
  budget?: { left: number; perHour: number };
  latency?: Chart;
  memory?: Chart;
}

export interface IncidentView {
  id: string;
  service?: string;
  needsPerson: boolean;
  /** A pause, a deploy or a stop keeps heal from repairing it. */
  held: boolean;
  openedAtMs: number;
  reason: string;
  tried: string;
  waiting: string;
  affected: string[];
  steps: Step[];
}

export interface ClosedView {
  id: string;
  service?: string;
  atMs: number;
  text: string;
  steps: Step[];
}

export interface HoldView {
  kind: "emergency" | "pause";
  service?: string;
  untilMs?: number;
  reason?: string;
}

export interface LoopView {
  name: string;
  finishedAtMs?: number;
  stop?: Stop;
  failedSinceGood: number;
  quiet: boolean;
  running: boolean;
}

export interface JobView {
  id: string;
  name: string;
  state: string;
  command: string;
  startedAtMs: number;
  endedAtMs?: number;
  limitMs: number;
}

export interface RuleView {
  id: string;
  state: string;
  summary: string;
  remark?: string;
}

/** The first of a list that may be long. */
export interface Some<T> {
  shown: T[];
  total: number;
}

export interface View {
  host: string;
  /** Set for a visitor without the token, who sees only states. */
  locked?: { tokenFile: string };
  nowMs: number;
  /** The newest audit entry that this view knows of. */
  seq: number;
  headline: { tone: Tone; title: string; text: string };
  warnings: { text: string }[];
  counts: { state: ServiceState; count: number }[];
  services: Some<ServiceView>;
  incidents: Some<IncidentView>;
  closed: ClosedView[];
  holds: Some<HoldView>;
  loops: LoopView[];
  jobs: Some<JobView>;
  rules: Some<RuleView>;
  deploy?: LastDeploy;
  activity: Step[];
}

export const BEAT_MS = 5000;
export const MOST_ACTIVITY = 40;

/** The end of a pass. There is one every minute, and the list of loops says as much. */
export function isRoutine({ kind, loop }: Step): boolean {
  return kind === "run" && loop !== "post-deploy";
}
