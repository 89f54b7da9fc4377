import type { AuditRecord } from "./audit.ts";
import type { Fault, ServiceHistory } from "./diagnosis.ts";
import type { Message } from "./message.ts";
import type { ProcessIdentity } from "./process.ts";
import type { ServiceState, Stop } from "./report.ts";
import type { Evidence, Lesson, RuleStanding } from "./rule.ts";
import type { Pulse } from "./signal.ts";

export interface Attempt {
  action: string;
  atMs: number;
  /** Unset while it runs, and for good if heal died meanwhile. */
  outcome?: "done" | "failed";
  detail?: string;
}

export interface Reminded {
  reminders?: { count: number; atMs: number };
}

export interface Incident extends Reminded {
  id: string;
  fault: Fault;
  reason: string;
  openedAtMs: number;
  attempts: Attempt[];
  /** Attempts before this index predate a reset or a new release, and no longer count. */
  countFrom: number;
  /** Set once heal has stopped for good. Only a recovery, a new release or a reset lifts it. */
  gaveUp?: { stop: Stop; reason: string };
  /** When a person was last told. */
  escalatedAtMs?: number;
  /** Why heal had stopped when it told them. Unset again after a reset. */
  told?: string;
  /** It was still running then. */
  toldWhileUp?: boolean;
  /** Services that failed because of this one, or together with it. */
  affected: string[];
  /** It is the one that is repaired first in a mass failure. */
  canary?: boolean;
  /** A page failed, so it stays open until the pages pass, whichever loop looks. */
  pages?: boolean;
  /** A known-good release stands in, and a person has been told so, or of its expiry too. */
  standIn?: "told" | "expired";
  /** When that stand-in expires. */
  standInUntilMs?: number;
  evidence?: Evidence;
  /** The signed rule that steered it. */
  rule?: { id: string; first?: string; judged?: boolean };
  /** A person or a deploy has stepped in, so a recovery is not heal's doing. */
  handled?: boolean;
  note?: string;
}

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
  bad: { id: string; atMs: number; reason: string }[];
  /** Warnings that a person has had, by their subject. */
  warned: Record<string, string>;
}

/** Totals for metrics. They only grow, for as long as the service is watched. */
export interface Counts {
  incidents: number;
  escalations: number;
  repairs: { action: string; outcome: string; count: number }[];
}

export interface ServiceRecord {
  memory: ServiceHistory;
  /** The sliding hour of the service's budget. */
  repairsAtMs: number[];
  incident?: Incident;
  /** The slow pass's incidents, by finding. They never stand in the way of the watchdog's. */
  findings?: Record<string, Incident>;
  /** The tries at findings that have closed, which count again if one is back by `untilMs`. */
  relapses?: Record<string, { attempts: Attempt[]; untilMs: number }>;
  /** What the last slow pass found. */
  advice?: string[];
  pulse?: Pulse;
  counts?: Counts;
  unfinished?: UnfinishedAction;
  releases?: ReleaseNotes;
  /** The operator's stop that has been announced. */
  toldStop?: string;
  /** The last result, and the policy file that it was reached under. */
  last?: { state: ServiceState; reason: string; atMs: number; policyFile?: string };
}

/** Something wrong with the host or with heal itself. */
export type TroubleKind =
  | "policy"
  | "engine"
  | "observe"
  | "nothing"
  | "disk"
  | "lock"
  | "overdue"
  | "deploy"
  | "bug"
  | "signals"
  | `${"quiet" | "job" | "space"}:${string}`;

export interface Trouble extends Reminded {
  /** The scheduled runner that last met it, and when. Another may not share its cause. */
  met?: { by: string; atMs: number };
  /** A person brought it about, and needs no reminder. */
  deliberate?: boolean;
  id: string;
  reason: string;
  openedAtMs: number;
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
  troubles: Partial<Record<TroubleKind, Trouble>>;
  pauses: Pause[];
  loops: Record<string, LoopRecord>;
  outbox: OutboxEntry[];
  channels: Record<string, ChannelRecord>;
  /** What the last slow pass found on the host. */
  advice: string[];
  prunedAtMs?: number;
  /** When a deploy that kept the other loops out for minutes ended. */
  deployEndedAtMs?: number;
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

/** A service's record, or a blank one that is not part of the state. */
export function recordOf(state: State, service: string): ServiceRecord {
  return state.services.get(service) ?? { memory: {}, repairsAtMs: [] };
}

/** A service's record, made part of the state so that it can be modified. */
export function editRecord(state: State, service: string): ServiceRecord {
  const record = recordOf(state, service);
  state.services.set(service, record);
  return record;
}

/** The incident of one of the slow pass's findings, or, with no key, that of the service's own checks. */
export function incidentOf(record: ServiceRecord, finding: string | undefined): Incident | undefined {
  return finding === undefined ? record.incident : record.findings?.[finding];
}

export function setIncident(
  record: ServiceRecord,
  finding: string | undefined,
  incident: Incident | undefined,
): void {
  if (finding === undefined) record.incident = incident;
  else if (incident) record.findings = { ...record.findings, [finding]: incident };
  else delete record.findings?.[finding];
}

export function incidentsOf({ incident, findings = {} }: ServiceRecord): Incident[] {
  return [...(incident ? [incident] : []), ...Object.values(findings)];
}
