import { selects } from "../incident/selection.ts";
import type { EngineEvent } from "../model/container.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import { isEngineTrouble } from "../model/error.ts";
import type { LoopReport, ServiceState } from "../model/report.ts";
import { conclude } from "../reconcile/conclusion.ts";
import type { Ports } from "../reconcile/ports.ts";
import { WATCH } from "../reconcile/profiles.ts";
import type { Next } from "../reconcile/queue.ts";
import { Reconciler } from "../reconcile/reconciler.ts";
import { Records } from "../reconcile/records.ts";
import { openRun, type Run } from "../reconcile/run.ts";
import { removeStrayTrials } from "../reconcile/trial-removal.ts";
import { wholePass } from "../reconcile/watchdog.ts";
import { newWork, type Work } from "../reconcile/work.ts";
import { Claims } from "../store/claims.ts";
import { Prober } from "./prober.ts";
import { Triggers } from "./triggers.ts";

const MOST_UNKNOWN = 1000;

export interface WatcherSetting {
  stop: AbortSignal;
  onError(error: unknown): void;
}

/** The daemon's watchdog: events, probes and whole passes put names into one queue that never ends. */
export class Watcher {
  readonly prober: Prober;
  private run: Run;
  private readonly limits: { loop: string; runMs: number };
  private readonly reconciler: Reconciler;
  private readonly triggers = new Triggers();
  /** Services that another run has claimed. */
  private readonly deferred = new Set<string>();
  /** Events of containers that no service of the last roster selects. */
  private unknown: EngineEvent[] = [];
  private readonly logged = new Map<string, ServiceState>();

  /** `retire` is aborted when the policy is replaced, so that no further repair rests on the old one. */
  constructor(
    ports: Ports,
    retire: AbortSignal,
    private readonly setting: WatcherSetting,
  ) {
    const { store, clock, leases, policy } = ports;
    this.limits = { loop: "daemon", runMs: policy.limits.runMs };
    const base = {
      loop: "watch",
      records: new Records(store, clock),
      claims: new Claims(leases, this.limits),
    } as const;
    this.run = openRun({ ...base, ports, signal: retire }, setting.stop);
    this.reconciler = new Reconciler(this.run, {
      profileOf: () => WATCH,
      measures: true,
      afterTurn: (name, work, next, error) => this.afterTurn(name, work, next, error),
    });
    this.prober = new Prober({
      clock,
      checks: () => this.run.ports.checks,
      isActive: (name) => this.reconciler.queue.isActive(name),
      onChange: (name, probes) => this.onProbeChange(name, probes),
      onError: setting.onError,
    });
  }

  /** Whether something is waiting that only `catchUp` will see to. */
  get isBehind(): boolean {
    return this.deferred.size > 0 || this.unknown.length > 0;
  }

  reload(ports: Ports, retire: AbortSignal): void {
    this.limits.runMs = ports.policy.limits.runMs;
    this.run = openRun({ ...this.run, ports, signal: retire }, this.setting.stop);
    this.reconciler.use(this.run);
  }

  noteEvent(event: EngineEvent): void {
    const delayMs = this.triggers.delayMs(event);
    const names = this.servicesOf(event);
    for (const name of names) this.reconciler.queue.add(name, delayMs);
    const { labelled, projects } = this.run.ports.policy;
    // The next whole pass covers whatever a flood pushes out.
    if (names.length === 0 && (labelled || projects.length > 0) && this.unknown.length < MOST_UNKNOWN)
      this.unknown.push(event);
  }

  /** Turns to the services that other runs have let go, and to new labelled containers. */
  async catchUp(): Promise<void> {
    const { claims, ports } = this.run;
    const state = ports.store.read();
    for (const service of this.deferred) {
      if (claims?.rival(state, { service, containers: [] })) continue;
      this.deferred.delete(service);
      this.reconciler.queue.add(service);
    }
    const events = this.unknown.splice(0);
    if (events.length > 0)
      await this.reconciler.begin(({ service }) => events.some((event) => selects(service.selector, event)));
  }

  /** Looks at every service that is not being worked on, and writes the run's record. */
  async wholePass(): Promise<LoopReport> {
    const { run, reconciler } = this;
    const { queue, works } = reconciler;
    const beganMs = run.ports.clock.nowMs();
    reconciler.failure = undefined;
    try {
      await removeStrayTrials(run);
      const names = await reconciler.begin(undefined, true);
      await queue.settled(names);
      const watched = new Set(reconciler.observer.roster.watched.map(({ service }) => service.name));
      const result = wholePass(run, reconciler, names, beganMs);
      // An empty roster is that of an observer that has only just replaced the old policy's.
      if (!run.signal.aborted) {
        this.prober.keepOnly(watched);
        for (const map of [works, this.logged])
          for (const name of map.keys()) if (!watched.has(name) && !queue.isActive(name)) map.delete(name);
      }
      return conclude(run, beganMs, { ...result, partial: run.signal.aborted });
    } catch (error) {
      if (!isEngineTrouble(error)) throw error;
      return conclude(run, beganMs, { stop: "unverified", services: [], failure: error });
    }
  }

  /** Resolves once the actions in hand are finished or journalled. */
  async stop(): Promise<void> {
    const { queue } = this.reconciler;
    const { ports, records, claims } = this.run;
    queue.stop();
    await queue.settled();
    ports.store.change(({ state }) => records.flush(state));
    claims?.releaseAll();
  }

  private servicesOf(event: EngineEvent): string[] {
    return this.reconciler.observer.roster.watched.flatMap(({ service }) =>
      selects(service.selector, event) ? [service.name] : [],
    );
  }

  /** `tolerate` counts from when the first failed probe was sent, which was before the look that follows. */
  private onProbeChange(name: string, probes: ProbeResult[]): void {
    const { records } = this.run;
    const record = records.get(name);
    const miss = probes.find(({ verdict }) => verdict === "fail");
    if (miss && record.memory.failingSinceMs === undefined)
      records.note(name, { ...record, memory: { ...record.memory, failingSinceMs: miss.sentAtMs } });
    this.reconciler.queue.add(name);
  }

  private afterTurn(name: string, work: Work, { awaited, againAtMs }: Next, error: unknown): void {
    const { report, seen, claimedBy } = work;
    if (error) this.setting.onError(error);
    if (claimedBy) this.deferred.add(name);
    // The report of a turn that made a repair is from before it.
    const isOutdated =
      report?.state === "failing" && this.run.records.get(name).incident?.state === "verifying";
    if (report && !error && !isOutdated && this.logged.get(name) !== report.state) {
      this.logged.set(name, report.state);
      this.run.ports.log.info(`${name} is ${report.state}: ${report.reason}`);
    }
    const isFollowed = !error && !claimedBy;
    const isUndecided =
      againAtMs !== undefined && (report?.state === "starting" || report?.state === "degraded");
    if (awaited && isFollowed) return;
    this.prober.follow(name, isFollowed && !isUndecided ? seen : undefined);
    // What a pass would forget at its end, the daemon forgets at each verdict.
    if (!isUndecided || !isFollowed)
      this.reconciler.works.set(name, { ...newWork(isFollowed), report, claimedBy });
  }
}
