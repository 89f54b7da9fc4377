import type { ServiceState, Stop } from "../model/report.ts";
import { DAY, HOUR, MINUTE } from "../model/time.ts";
import type { DeployedService } from "../store/last-deploy.ts";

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

/** How far back the page looks, and the bars that this is cut into. */
export const RANGES = {
  "24h": { stepMs: 30 * MINUTE, steps: 48 },
  "7d": { stepMs: 3 * HOUR, steps: 56 },
  "30d": { stepMs: 12 * HOUR, steps: 60 },
  "90d": { stepMs: DAY, steps: 90 },
};

export type Range = keyof typeof RANGES;

export function rangeOf(text: string | null): Range {
  return text !== null && Object.hasOwn(RANGES, text) ? (text as Range) : "24h";
}

export interface Bar {
  /** `brief`: short outages. `partly`: up, but not watched throughout. */
  kind: "up" | "partly" | "brief" | "down" | "planned" | "unknown";
  outages?: number;
  downMs?: number;
  plannedMs?: number;
  unknownMs?: number;
}

export interface UptimeView {
  fromMs: number;
  stepMs: number;
  bars: Bar[];
  availability: string;
}

export interface ServiceView {
  name: string;
  state: ServiceState;
  /** It is held, and does not serve. */
  isDown?: boolean;
  reason: string;
  uptime: UptimeView;
  budget?: { left: number; perHour: number };
  latency?: Chart;
  memory?: Chart;
}

export interface OutageView {
  service: string;
  fromMs: number;
  /** Unset while it lasts. */
  lengthMs?: number;
  /** More than 1 where short ones were merged. */
  count: number;
  cause: string;
  ending: string;
}

export interface DeployView extends DeployedService {
  /** Why the verdict no longer describes the service. */
  outdated?: string;
}

export interface ReleaseView {
  image: string;
  atMs: number;
  marks: string[];
  reason?: string;
}

export interface Detail {
  /** `watched` is the share of the window that the figures are of, in percent. */
  windows: { range: Range; watched: number; availability: string; outages: number; downMs: number }[];
  releases: ReleaseView[];
  planned: { fromMs: number; lengthMs: number; cause: string }[];
}

export interface Headline {
  tone: Tone;
  title: string;
  text: string;
  /** heal itself has stopped, which every page has to say. */
  isAboutHeal?: boolean;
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
  /** What a person should run. */
  next: string;
  /** Somebody is on it. */
  ack?: { by: string; untilMs: number; note?: string };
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
  hasRun: boolean;
  headline: Headline;
  warnings: { text: string }[];
  counts: { state: ServiceState; count: number }[];
  services: Some<ServiceView>;
  incidents: Some<IncidentView>;
  closed: ClosedView[];
  holds: Some<HoldView>;
  loops: LoopView[];
  jobs: Some<JobView>;
  rules: Some<RuleView>;
  outages: Some<OutageView>;
  deploys: Some<DeployView>;
  /** Set on a service's own page. */
  detail?: Detail;
  /** Newest first. */
  activity: Step[];
}

export const BEAT_MS = 5000;
