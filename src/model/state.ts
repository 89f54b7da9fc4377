import type { AuditRecord } from "./audit.ts";
import type { Claim } from "./claim.ts";
import type { Fault, ServiceHistory } from "./diagnosis.ts";
import type { Attempt, Incident } from "./incident.ts";
import type { Message } from "./message.ts";
import type { ProcessIdentity } from "./process.ts";
import type { ServiceState, Stop } from "./report.ts";
import type { Lesson, RuleStanding } from "./rule.ts";
import type { Pulse } from "./signal.ts";
import type { TrialEntry } from "./trial.ts";

/** An action that was begun and whose outcome is not known yet. */
export interface UnfinishedAction {
  action: string;
  atMs: number;
  /** The run of the container that it was aimed at. */
  run?: string;
}

export interface ReleaseNotes {
  /** The container whose release is stored. */
  recorded?: string;
  /** Releases that failed verification, newest last. */
  bad: { id: string; atMs: number; reason: string; imageName?: string; imageId?: string }[];
  /** Warnings that a person has had, by their subject. */
  warned: Record<string, string>;
}

/** Totals for metrics. They only grow, for as long as the service is watched. */
export interface Counts {
  incidents: number;
  escalations: number;
  repairs: { action: string; outcome: string; count: number }[];
}

/** Never changed in place: `editRecord` makes the next version. */
export interface ServiceRecord {
  /** Raised by every change that a decision may rest on, so that a stale decision is refused. */
  version?: number;
  memory: ServiceHistory;
  /** The sliding hour of the service's budget. */
  repairsAtMs: number[];
  /** The release that those repairs were of. */
  repairedRelease?: string;
  incident?: Incident;
  /** The slow pass's incidents, by finding. They never stand in the way of the watchdog's. */
  findings?: Record<string, Incident>;
  /** The tries at findings that have closed, which count again if one is back by `untilMs`. */
  relapses?: Record<string, { attempts: Attempt[]; untilMs: number }>;
  /** The escalated incidents that closed last, by finding, which reopen if they are soon back. */
  resolved?: Record<string, { id: string; atMs: number; imageId?: string }>;
  /** What the last slow pass found. */
  advice?: string[];
  pulse?: Pulse;
  counts?: Counts;
  unfinished?: UnfinishedAction;
  releases?: ReleaseNotes;
  /** The operator's stop that has been announced. */
  toldStop?: string;
  /** The last result, and the policy file that it was reached under. */
  last?: { state: ServiceState; reason: string; fault?: Fault; atMs: number; policyFile?: string };
}

export interface Pause {
  /** Unset: the whole host. */
  service?: string;
  untilMs: number;
  reason?: string;
}

export interface LoopRecord {
  /** The latest runs that came to an end, well or not. */
  finishedAtMs: number[];
  stop?: Stop;
  goodAtMs?: number;
  failedSinceGood: number;
  /** It has only ever been run at a terminal, so no further run is expected. */
  byHand?: boolean;
}

export interface OutboxEntry {
  message: Message;
  /** The policy that it was written under, and the keys of that policy's channels for it. */
  origin: { policyFile?: string; owed: string[] };
  /** Keys of the channels that took it, or refused it for good. */
  settled: string[];
  /** By the key of the channel. */
  failures?: Record<string, DeliveryFailures>;
}

export interface DeliveryFailures {
  tries: number;
  sinceMs: number;
  /** The rounds in which the channel took a later message and not this one. */
  overtaken: number;
  /** How often only some of the channel's targets may have got it, and when it is sent again. */
  repeats?: number;
  repeatAtMs?: number;
}

export interface ChannelRecord {
  name: string;
  /** The process that is delivering now, so that no other sends the same message. */
  lease?: { owner?: ProcessIdentity; untilMs: number };
  /** The receiver asked to be left alone until then. */
  retryAtMs?: number;
  failure?: { reason: string; atMs: number; permanent: boolean };
}

export interface State {
  services: Map<string, ServiceRecord>;
  /** The sliding hour of the host's budget. */
  repairsAtMs: number[];
  /** State and audit log were both damaged, so budgets count as spent until then. */
  budgetsLost?: { untilMs: number; except: string[] };
  /** The incidents of the host and of heal itself, by their `TroubleKind`. */
  troubles: Record<string, Incident>;
  resolvedTroubles?: ServiceRecord["resolved"];
  claims: Claim[];
  trials?: TrialEntry[];
  pauses: Pause[];
  loops: Record<string, LoopRecord>;
  outbox: OutboxEntry[];
  channels: Record<string, ChannelRecord>;
  /** What the last slow pass found on the host. */
  advice: string[];
  prunedAtMs?: number;
  /** The latest closed incidents. */
  lessons: Lesson[];
  rules: Record<string, RuleStanding>;
  /** The warnings of ignored rules that a person has had. */
  ignoredRules: string[];
  /** Damage that the store has repaired and that no one has been told of yet. */
  damage: string[];
}

/** One atomic change of the state, with the audit entries that explain it. */
export interface Change {
  state: State;
  nowMs: number;
  audit(record: AuditRecord): void;
}

export interface StateStore {
  /** The state as it is on disk now. Not to be modified. */
  read(): State;
  change<T>(edit: (change: Change) => T): T;
}

export function emptyState(): State {
  return {
    services: new Map(),
    repairsAtMs: [],
    troubles: {},
    claims: [],
    pauses: [],
    loops: {},
    outbox: [],
    channels: {},
    advice: [],
    lessons: [],
    rules: {},
    ignoredRules: [],
    damage: [],
  };
}

export const BLANK_RECORD: ServiceRecord = Object.freeze({ memory: {}, repairsAtMs: [] });

/** A service's record, or a blank one that is not part of the state. */
export function recordOf(state: State, service: string): ServiceRecord {
  return state.services.get(service) ?? BLANK_RECORD;
}

/** Puts the next version of a service's record into the state, for this change to fill in. */
export function editRecord(
  state: State,
  service: string,
  record: ServiceRecord = recordOf(state, service),
): ServiceRecord {
  const next = { ...record, version: (recordOf(state, service).version ?? 0) + 1 };
  state.services.set(service, next);
  return next;
}

/** The incident of one of the slow pass's findings, or, with no key, that of the service's own checks. */
export function incidentOf(record: ServiceRecord, finding: string | undefined): Incident | undefined {
  return finding === undefined ? record.incident : record.findings?.[finding];
}

export function withIncident(
  record: ServiceRecord,
  finding: string | undefined,
  incident: Incident | undefined,
): ServiceRecord {
  if (finding === undefined) return { ...record, incident };
  const { [finding]: _replaced, ...others } = record.findings ?? {};
  return { ...record, findings: incident ? { ...others, [finding]: incident } : others };
}

export function incidentsOf({ incident, findings = {} }: ServiceRecord): Incident[] {
  return [...(incident ? [incident] : []), ...Object.values(findings)];
}
