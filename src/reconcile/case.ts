import { runChecks } from "../checks/run.ts";
import { type Assessment, assess } from "../incident/assessment.ts";
import { DEFAULT_TOLERATE_MS, settleMsOf } from "../incident/condition.ts";
import type { Dependency } from "../incident/dependencies.ts";
import {
  carriedOver,
  diagnose,
  LONGEST_WAIT_IN_PASS_MS,
  needsProbes,
  reachabilityOf,
  withPages,
} from "../incident/diagnosis.ts";
import { mayBeLoading } from "../incident/direct-checks.ts";
import { holdOn } from "../incident/holds.ts";
import type { Subject } from "../incident/roster.ts";
import { interestIn, isStandIn } from "../incident/selection.ts";
import type { Container, Snapshot } from "../model/container.ts";
import type { Diagnosis, ProbeResult, ServiceHistory } from "../model/diagnosis.ts";
import type { PageResult } from "../model/page.ts";
import type { ActionReport, Condition, Iteration } from "../model/report.ts";
import { recordOf, type ServiceRecord } from "../model/state.ts";
import { SECOND } from "../model/time.ts";
import { judgePages } from "../releases/pages.ts";
import type { Run } from "./host.ts";
import { recordLook } from "./last-look.ts";

const FIRST_POLL_MS = 100;
const SLOWEST_POLL_MS = SECOND;

/** One service during one run: what heal has seen of it and done to it. It only observes. */
export class Case {
  readonly name: string;
  readonly actions: ActionReport[] = [];
  readonly iterations: Iteration[] = [];
  memory: ServiceHistory;
  diagnosis: Diagnosis = { kind: "unknown", reason: "not looked at" };
  assessment: Assessment;
  /** From the latest look, if it went as far as the pages. */
  pages: PageResult[] = [];
  conditions?: Condition[];
  /** What the service answered before anything was repeated or repaired. */
  firstProbes?: ProbeResult[];
  /** The fault that this run's first repair was for. */
  repairedFor?: string;

  constructor(
    readonly run: Run,
    readonly subject: Subject,
    /** The service's record as the run found it. */
    readonly found: ServiceRecord,
    snapshot: Snapshot,
    /** False for a service that is looked at only for another's sake. */
    private readonly inScope: boolean,
  ) {
    this.name = subject.service.name;
    this.memory = carriedOver(found.memory, subject.service, found.incident?.told !== undefined);
    this.assessment = {
      diagnosis: this.diagnosis,
      memory: this.memory,
      containers: [],
      serving: [],
      snapshot,
    };
  }

  get record(): ServiceRecord {
    return recordOf(this.run.store.read(), this.name);
  }

  get acted(): boolean {
    return this.actions.some(({ outcome }) => outcome === "done" || outcome === "failed");
  }

  /** It was failing until this run. */
  get recovered(): boolean {
    return (
      this.diagnosis.kind === "healthy" &&
      (this.acted || (this.found.incident !== undefined && !this.standsIn))
    );
  }

  get standsIn(): boolean {
    return this.assessment.containers.some(isStandIn);
  }

  /** The container whose log says most about the diagnosis. */
  get culprit(): Container | undefined {
    return (this.diagnosis.kind === "failing" && this.diagnosis.targets[0]) || this.assessment.containers[0];
  }

  /** A deploy's check waits for a verdict, where a pass would leave that to the next one. */
  private get thorough(): boolean {
    return this.run.loop === "post-deploy";
  }

  /** The pause or maintenance window that covers it now. */
  hold(): string | undefined {
    const { policy, store, clock } = this.run;
    return holdOn(this.name, policy, store.read(), clock.nowMs());
  }

  asDependency(): Dependency {
    const { subject, diagnosis, assessment, record } = this;
    const affected = diagnosis.kind === "failing" ? diagnosis.targets : [];
    const serving = assessment.serving.some((each) => !affected.includes(each));
    return { subject, diagnosis, serving, hold: this.hold(), incident: record.incident };
  }

  /** Evidence from before now no longer counts against it. */
  giveGrace(): void {
    this.memory = { ...this.memory, graceFromMs: this.run.clock.nowMs(), failingSinceMs: undefined };
  }

  async look(): Promise<Diagnosis> {
    const snapshot = await this.run.reader.snapshot((listed) =>
      interestIn(this.subject.service.selector, listed),
    );
    return this.examine(snapshot, this.record);
  }

  async examine(snapshot: Snapshot, { unfinished, incident }: ServiceRecord): Promise<Diagnosis> {
    const { subject, run } = this;
    const { service } = subject;
    const assessment = assess({ subject, snapshot, memory: this.memory, unfinished });
    this.assessment = assessment;
    const provenStandIn = this.standsIn && run.releaseStore.swap(this.name)?.phase === "serving";
    const withBrowser =
      this.inScope &&
      (this.thorough || ((incident?.pages || this.memory.pageFailed) === true && !provenStandIn));
    const checks = withBrowser ? [...service.http, ...service.pages.map(reachabilityOf)] : service.http;
    const direct = (): Promise<ProbeResult[]> =>
      runChecks({ ...service, http: [] }, assessment.serving, run, {
        sinceMs: this.memory.graceFromMs,
        routine: run.isDaemon && this.inScope && !incident,
      });
    const probes = needsProbes(assessment)
      ? (await Promise.all([...checks.map(run.probe), direct()])).flat()
      : mayBeLoading(service, assessment.diagnosis)
        ? await direct()
        : [];
    this.firstProbes ??= probes;
    const onProbation = this.thorough || incident !== undefined;
    const { diagnosis, memory } = diagnose({
      service,
      assessment,
      probes,
      onProbation,
      nowMs: run.clock.nowMs(),
    });
    this.pages =
      withBrowser && diagnosis.kind === "healthy" && probes.length > 0 ? await judgePages(service, run) : [];
    this.diagnosis = withPages(diagnosis, this.pages, assessment);
    const judged = withBrowser && diagnosis.kind === "healthy" && this.diagnosis.kind !== "unknown";
    this.memory = judged ? { ...memory, pageFailed: this.diagnosis.kind === "failing" } : memory;
    if (this.inScope) recordLook(this, probes, incident);
    return this.diagnosis;
  }

  /** Repeats a failing check until it passes or `tolerate` is over. */
  confirm(): Promise<Diagnosis> {
    return this.thorough ? this.awaitVerdict() : this.waitOut(0);
  }

  async verify(): Promise<Diagnosis> {
    await this.look();
    return this.awaitVerdict();
  }

  /** Goes on from the latest look, for as long as a start may take. */
  awaitVerdict(): Promise<Diagnosis> {
    if (this.thorough) return this.waitOut(Number.POSITIVE_INFINITY);
    const settles = this.assessment.containers.map((container) =>
      settleMsOf(this.subject.service, container),
    );
    return this.waitOut(this.run.clock.nowMs() + Math.max(0, ...settles) + DEFAULT_TOLERATE_MS);
  }

  private async waitOut(startingUntilMs: number): Promise<Diagnosis> {
    const { clock, signal } = this.run;
    const sinceMs = clock.nowMs();
    for (
      let pollMs = FIRST_POLL_MS;
      this.isUndecided(sinceMs, startingUntilMs);
      pollMs = Math.min(1.3 * pollMs, SLOWEST_POLL_MS)
    ) {
      await clock.sleep(pollMs, signal);
      if (signal.aborted) break;
      await this.look();
    }
    return this.diagnosis;
  }

  private isUndecided(sinceMs: number, startingUntilMs: number): boolean {
    const { diagnosis, thorough } = this;
    const nowMs = this.run.clock.nowMs();
    if (diagnosis.kind === "held") return thorough && diagnosis.hold === "deploy";
    if (diagnosis.kind === "unknown") {
      // A name lookup that fails once is no reason to wake a person.
      const patienceMs = Math.min(
        this.subject.service.tolerateMs ?? DEFAULT_TOLERATE_MS,
        LONGEST_WAIT_IN_PASS_MS,
      );
      return (
        diagnosis.passing === true && this.found.last?.state !== "unknown" && nowMs - sinceMs < patienceMs
      );
    }
    const waits =
      diagnosis.kind === "suspect"
        ? thorough || diagnosis.untilMs - nowMs <= LONGEST_WAIT_IN_PASS_MS
        : diagnosis.kind === "starting" && nowMs < startingUntilMs;
    return waits && (thorough || !this.hold());
  }
}
