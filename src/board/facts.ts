import { rebuildState } from "../incident/rebuild.ts";
import { type ServiceStatus, type Status, statusOf } from "../incident/status.ts";
import { type JobList, listJobs } from "../jobs/list.ts";
import { RUNNING_JOBS_FOLDER } from "../jobs/registry.ts";
import { awaitsReview, CATALOGUE_FILE, readRuleEntries } from "../learn/catalogue.ts";
import { messageOf } from "../model/error.ts";
import type { Policy } from "../model/policy.ts";
import type { Release } from "../model/release.ts";
import type { RuleEntry } from "../model/rule.ts";
import { recordOf, type State } from "../model/state.ts";
import { HEAD_FILE } from "../store/audit-head.ts";
import { readDaemonSign } from "../store/daemon-sign.ts";
import type { StateDirectory } from "../store/directory.ts";
import { readTimelines, TIMELINES_FILE } from "../store/history/files.ts";
import { HistoryReader } from "../store/history/reader.ts";
import type { Timeline } from "../store/history/timeline.ts";
import { type DeployedService, LAST_DEPLOY_FILE, readLastDeploys } from "../store/last-deploy.ts";
import { runningHolders } from "../store/lease-record.ts";
import { ParsedFiles, stampOf } from "../store/parsed-files.ts";
import { FileReleaseStore } from "../store/release-store.ts";
import { RUNNING_DEPLOYS_FOLDER, type RunningDeploy, runningDeploys } from "../store/running-deploys.ts";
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
  running: string[];
  tracks: Map<string, Tracks>;
  jobs: JobList;
  rules: RuleEntry[];
  /** A timer or a daemon runs the watchdog. */
  isScheduled: boolean;
  /** heal cannot write its state, which therefore shows the past. */
  isBlocked: boolean;
  deploying: RunningDeploy[];
  deploys: DeployedService[];
  timelines: Map<string, Timeline>;
  history: HistoryReader;
  releasesOf(service: string): {
    knownGood: Release[];
    rejected: { id: string; atMs: number; reason: string }[];
  };
  /** Why a lesser part could not be read. */
  unreadable: string[];
}

/** Reads the state directory, and parses a file again only once it has changed. */
export class FactReader {
  private readonly files: ParsedFiles;
  private readonly history: HistoryReader;

  constructor(
    private readonly directory: StateDirectory,
    private readonly policy: () => Policy | undefined,
  ) {
    this.files = new ParsedFiles(directory);
    this.history = new HistoryReader(directory);
  }

  /** Cheap, and changes when there is something new to read. */
  stamp(): string {
    return [
      STATE_FILE,
      SAMPLES_FILE,
      CATALOGUE_FILE,
      LAST_DEPLOY_FILE,
      TIMELINES_FILE,
      RUNNING_JOBS_FOLDER,
      RUNNING_DEPLOYS_FOLDER,
    ]
      .map((name) => stampOf(this.directory.path(name)))
      .join();
  }

  read(nowMs: number): Facts {
    const { directory, files, history } = this;
    const policy = this.policy();
    // Without a state file, the state is rebuilt from the audit log.
    const state = files.read(stampOf(directory.path(STATE_FILE)) ? STATE_FILE : HEAD_FILE, () =>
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
    const holders = lesser("the leases", () => runningHolders(directory)) ?? [];
    const running = holders.filter(({ overdue }) => !overdue).map(({ loop }) => loop);
    const daemon = lesser("the daemon's sign of life", () => readDaemonSign(directory, nowMs));
    const isBlocked = lesser("the alarm", () => directory.isBlocked) ?? false;
    const status = statusOf(state, policy, running, nowMs, daemon, isBlocked);
    const tracks = lesser("the samples", () =>
      files.read(SAMPLES_FILE, () => tracksOf(readSamples<Stored>(directory) ?? {})),
    );
    const rules = lesser("the rules", () => files.read(CATALOGUE_FILE, () => readRuleEntries(directory)));
    return {
      nowMs,
      policy,
      state,
      status: { ...status, services: status.services.map((service) => underRepair(service, state)) },
      running,
      tracks: tracks ?? new Map(),
      jobs: lesser("the jobs", () => listJobs(directory)) ?? { running: [], ended: [] },
      rules: rules?.filter(awaitsReview) ?? [],
      isBlocked,
      isScheduled: state.loops.watch !== undefined && !state.loops.watch.byHand,
      deploying: lesser("the running deploys", () => runningDeploys(directory, nowMs)) ?? [],
      deploys:
        lesser("the deploys", () => files.read(LAST_DEPLOY_FILE, () => readLastDeploys(directory))) ?? [],
      timelines: files.read(TIMELINES_FILE, () => readTimelines(directory)),
      history,
      releasesOf: (service) => ({
        knownGood: new FileReleaseStore(directory)
          .releases(service)
          .flatMap(({ intact, release }) => (intact ? release : [])),
        rejected: recordOf(state, service).releases?.bad ?? [],
      }),
      unreadable,
    };
  }
}

/** A pass saves its result only at its end, but an incident that it has opened is known at once. */
function underRepair(service: ServiceStatus, state: State): ServiceStatus {
  const { incident } = recordOf(state, service.name);
  if (!incident || service.state === "held" || incident.openedAtMs <= (service.seenAtMs ?? 0)) return service;
  return { ...service, state: incident.standIn ? "emergency" : "failing", reason: incident.reason };
}
