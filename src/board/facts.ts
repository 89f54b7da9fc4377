import { statSync } from "node:fs";
import { rebuildState } from "../incident/rebuild.ts";
import { type ServiceStatus, type Status, statusOf } from "../incident/status.ts";
import { type JobList, listJobs } from "../jobs/list.ts";
import { RUNNING_JOBS_FOLDER } from "../jobs/registry.ts";
import { awaitsReview, CATALOGUE_FILE, readRuleEntries } from "../learn/catalogue.ts";
import { messageOf } from "../model/error.ts";
import type { Policy } from "../model/policy.ts";
import type { RuleEntry } from "../model/rule.ts";
import { recordOf, type State } from "../model/state.ts";
import { HEAD_FILE } from "../store/audit-head.ts";
import type { StateDirectory } from "../store/directory.ts";
import { LAST_DEPLOY_FILE, type LastDeploy, readLastDeploy } from "../store/last-deploy.ts";
import { judgeLock } from "../store/lock-standing.ts";
import { readSamples, SAMPLES_FILE } from "../store/samples.ts";
import { STATE_FILE } from "../store/state-file.ts";
import { FileStateStore } from "../store/state-store.ts";
import type { Stored } from "../trends/series-store.ts";
import { type Tracks, tracksOf } from "./charts.ts";

/** What the page and the metrics are both made of. */
export interface Facts {
  nowMs: number;
  /** Unset while it is invalid. */
  policy?: Policy;
  state: State;
  status: Status;
  /** The loop that holds the lock, within its limit. */
  running?: string;
  tracks: Map<string, Tracks>;
  jobs: JobList;
  rules: RuleEntry[];
  deploy?: LastDeploy;
  /** Why a lesser part could not be read. */
  unreadable: string[];
}

/** Changes whenever the file is written or replaced. Empty where it cannot be seen. */
export function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs } = statSync(path);
    return `${ino}:${size}:${mtimeMs}`;
  } catch {
    return "";
  }
}

/** Reads the state directory, and parses a file again only once it has changed. */
export class FactReader {
  private readonly known = new Map<string, { stamp: string; value: unknown }>();

  constructor(
    private readonly directory: StateDirectory,
    private readonly policy: () => Policy | undefined,
  ) {}

  /** Cheap, and changes when there is something new to read. */
  stamp(): string {
    return [STATE_FILE, SAMPLES_FILE, CATALOGUE_FILE, LAST_DEPLOY_FILE, RUNNING_JOBS_FOLDER]
      .map((name) => this.stampOf(name))
      .join();
  }

  read(nowMs: number): Facts {
    const { directory } = this;
    const policy = this.policy();
    const state = this.cached("state", this.stampOf(STATE_FILE) || this.stampOf(HEAD_FILE), () =>
      new FileStateStore(directory, { nowMs: () => nowMs }, rebuildState).read(),
    );
    const unreadable: string[] = [];
    const lesser = <T>(what: string, read: () => T): T | undefined => {
      try {
        return read();
      } catch (error) {
        unreadable.push(`Cannot read ${what}: ${messageOf(error)}`);
        return undefined;
      }
    };
    // A run that hangs with the lock must not pass for one at work.
    const lock = lesser("the lock", () => judgeLock(directory));
    const running = lock?.kind === "held" && !lock.overdue ? lock.holder?.loop : undefined;
    const status = statusOf(state, policy, running, nowMs);
    const tracks = lesser("the samples", () =>
      this.cached("tracks", this.stampOf(SAMPLES_FILE), () => tracksOf(readSamples<Stored>(directory) ?? {})),
    );
    const rules = lesser("the rules", () =>
      this.cached("rules", this.stampOf(CATALOGUE_FILE), () => readRuleEntries(directory)),
    );
    return {
      nowMs,
      policy,
      state,
      status: { ...status, services: status.services.map((service) => underRepair(service, state)) },
      running,
      tracks: tracks ?? new Map(),
      jobs: lesser("the jobs", () => listJobs(directory)) ?? { running: [], ended: [] },
      rules: rules?.filter(awaitsReview) ?? [],
      deploy: lesser("the last deploy", () => readLastDeploy(directory)),
      unreadable,
    };
  }

  private stampOf(name: string): string {
    return stampOf(this.directory.path(name));
  }

  private cached<T>(name: string, stamp: string, read: () => T): T {
    const known = this.known.get(name);
    if (stamp && known?.stamp === stamp) return known.value as T;
    const value = read();
    this.known.set(name, { stamp, value });
    return value;
  }
}

/** A pass saves its result only at its end, but an incident that it has opened is known at once. */
function underRepair(service: ServiceStatus, state: State): ServiceStatus {
  const { incident } = recordOf(state, service.name);
  if (!incident || service.state === "held" || incident.openedAtMs <= (service.seenAtMs ?? 0)) return service;
  return { ...service, state: incident.standIn ? "emergency" : "failing", reason: incident.reason };
}
