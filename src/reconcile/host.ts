import type { LimitFunction } from "p-limit";
import type { Gate } from "../gate/gate.ts";
import type { Writer } from "../gate/writer.ts";
import type { Rulebook } from "../learn/rulebook.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import type { Look } from "../model/history.ts";
import type { Log } from "../model/log.ts";
import type { HttpCheck, Policy } from "../model/policy.ts";
import type { LoopName } from "../model/report.ts";
import type { Scrub } from "../model/secrets.ts";
import type { StateStore } from "../model/state.ts";
import type { Notifier } from "../notify/notifier.ts";
import type { ReleaseTools } from "../releases/tools.ts";
import type { StateDirectory } from "../store/directory.ts";
import type { Acquisition, Holder, Lock, LockRequest } from "../store/lock.ts";

/** What it takes to tell a person. It works without a valid policy and without an engine. */
export interface Voice {
  store: StateStore;
  notifier: Notifier;
  remindAfterMs: number;
  /** A person started this at a terminal, so it says nothing of the loop's schedule. */
  byHand: boolean;
  isDaemon?: boolean;
}

/** Everything that a loop sees and touches. */
export interface Host extends Voice, Omit<ReleaseTools, "signal"> {
  policy: Policy;
  directory: StateDirectory;
  rulebook: Pick<Rulebook, "all" | "active">;
  dryRun: boolean;
  /** No loop could have run before this. */
  awakeSinceMs: number;
  /** The daemon kept this policy because the file has become invalid. */
  policyIsStale?: boolean;
  log: Log;
  scrub: Scrub;
  writer: Writer;
  slots: LimitFunction;
  /** Says what is happening, for whoever is waiting for the run. */
  progress(text: string): void;
  /** Feeds the outage history. It only buffers, and never throws. */
  recordLooks(looks: Look[]): void;
  /** Ids of heal's own container. */
  ownIds: string[];
  probe(check: HttpCheck): Promise<ProbeResult>;
  acquire(request: LockRequest): Promise<Acquisition>;
  lockHolder(): Holder | undefined;
  /** Gives the reason if it failed. */
  ping(url: string): Promise<string | undefined>;
  /** The state's folder, if its disk is full. */
  fullDisk(): string | undefined;
}

/** How a run holds the lock: throughout, or, in the daemon, only while it changes something. */
export interface LockUse {
  lock: Lock;
  /** Gives nothing if another process holds the lock. */
  withLock<T>(work: () => Promise<T>): Promise<T | undefined>;
}

/** One run of one loop. */
export interface Run extends Host, Pick<LockUse, "withLock"> {
  loop: LoopName;
  /** Aborted at the run's deadline, or when heal is asked to stop. */
  signal: AbortSignal;
  /** Unset in a dry run, which therefore cannot change anything. */
  gate?: Gate;
  /** Lifts the deadline while the deploy command runs. */
  whileDeploying<T>(work: () => Promise<T>): Promise<T>;
}
