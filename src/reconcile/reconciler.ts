import type { Profile, Seen } from "../incident/observation.ts";
import type { Subject } from "../incident/roster.ts";
import { type HealError, isEngineTrouble } from "../model/error.ts";
import type { ServiceReport } from "../model/report.ts";
import type { Finding } from "../model/signal.ts";
import { Observer } from "./observer.ts";
import { type Next, Queue } from "./queue.ts";
import { reconcile } from "./reconcile.ts";
import type { Run } from "./run.ts";
import { newWork, type Work } from "./work.ts";

export interface ReconcilerSetting {
  profileOf(name: string): Profile;
  measures?: boolean;
  beforeRepair?(name: string, work: Work): Promise<void>;
  /** Wraps each turn, to keep turns apart. */
  around?(turn: () => Promise<Next>): Promise<Next>;
  /** Set by the daemon, whose queue goes on for ever and which must hear of each turn. */
  afterTurn?(name: string, work: Work, next: Next, error?: unknown): void;
}

interface FindingTurns {
  work: Work;
  profile: Profile;
  finding(seen: Seen): Promise<Finding>;
}

/** The queue of one run, with what the run knows of each service. A pass drains it, and the daemon keeps feeding it. */
export class Reconciler {
  readonly queue: Queue;
  readonly works = new Map<string, Work>();
  observer: Observer;
  /** Set if the engine failed on the way. */
  failure?: HealError;
  private error?: unknown;
  private readonly findings = new Map<string, FindingTurns>();

  constructor(
    private run: Run,
    private readonly setting: ReconcilerSetting,
  ) {
    const { around = (turn) => turn(), afterTurn } = setting;
    this.observer = new Observer(run.ports, run.records, run.signal);
    this.queue = new Queue(run.ports.clock, (name) => around(() => this.turn(name)), afterTurn !== undefined);
    if (afterTurn) return;
    if (run.signal.aborted) this.queue.stop();
    run.signal.addEventListener("abort", () => this.queue.stop());
  }

  /** Later turns go by this run's policy. */
  use(run: Run): void {
    this.run = run;
    this.observer = new Observer(run.ports, run.records, run.signal);
  }

  /** Gives a turn to each watched service that `pick` chooses and that is not being worked on. Gives their names. */
  async begin(pick: (subject: Subject) => boolean = () => true, routine = false): Promise<string[]> {
    const { observer, queue } = this;
    const surveyed = await observer.survey(
      (subject) => pick(subject) && !queue.isActive(subject.service.name),
      routine,
    );
    const names = surveyed.filter((name) => !queue.isActive(name));
    for (const name of names) queue.add(name);
    observer.endSurvey();
    return names;
  }

  /** Resolves once every service has its verdict. An error in one must not leave another's action unrecorded. */
  async drain(): Promise<void> {
    await this.queue.settled();
    if (this.error) throw this.error;
  }

  /** Takes one finding of the slow pass to its verdict. */
  async treat(
    name: string,
    profile: Profile,
    finding: (seen: Seen, work: Work) => Promise<Finding>,
  ): Promise<Work> {
    const work = newWork(true);
    await this.queue.settled([name]);
    this.findings.set(name, { work, profile, finding: (seen) => finding(seen, work) });
    this.queue.add(name);
    await this.queue.settled([name]);
    this.findings.delete(name);
    return work;
  }

  reportOf(name: string): ServiceReport {
    const report = this.works.get(name)?.report;
    return (
      report ?? {
        name,
        state: "unknown",
        reason: "the run ended before it was looked at",
        actions: [],
        stop: "unverified",
      }
    );
  }

  private abandon(name: string): void {
    try {
      this.run.claims?.abandon(name);
    } catch (error) {
      this.error ??= error;
    }
  }

  private async turn(name: string): Promise<Next> {
    const { run, observer, setting } = this;
    const ofFinding = this.findings.get(name);
    const work = ofFinding?.work ?? this.works.get(name) ?? newWork();
    if (!ofFinding) this.works.set(name, work);
    const isBusy = (other: string): boolean =>
      this.queue.isActive(other) ||
      !!run.claims?.rival(run.ports.store.read(), { service: other, containers: [] });
    try {
      const next = await reconcile({
        ...{ name, work, run, observer, isBusy, measures: setting.measures, finding: ofFinding?.finding },
        profile: ofFinding?.profile ?? setting.profileOf(name),
        beforeRepair: async () => setting.beforeRepair?.(name, work),
      });
      setting.afterTurn?.(name, work, next);
      return next;
    } catch (error) {
      this.abandon(name);
      if (isEngineTrouble(error)) {
        // An engine that fails halfway leaves this service unknown, and the run unverified.
        this.failure ??= error;
        work.seen = undefined;
        work.report = {
          name,
          state: "unknown",
          reason: error.problem,
          actions: work.progress.actions,
          stop: "unverified",
        };
      } else this.error ??= error;
      setting.afterTurn?.(name, work, {}, error);
      return {};
    }
  }
}
