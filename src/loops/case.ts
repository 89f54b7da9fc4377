import type { Snapshot } from "../model/container.ts";
import type { Diagnosis, Memory } from "../model/diagnosis.ts";
import type { ActionReport } from "../model/report.ts";
import { recordOf, type ServiceRecord } from "../model/state.ts";
import { SECOND } from "../model/time.ts";
import { type Assessment, assess } from "../policy/assessment.ts";
import { DEFAULT_TOLERATE_MS, settleMsOf } from "../policy/condition.ts";
import { diagnose, LONGEST_WAIT_IN_PASS_MS, needsProbes, recall } from "../policy/diagnosis.ts";
import { holdOn } from "../policy/holds.ts";
import type { Subject } from "../policy/roster.ts";
import { interestIn } from "../policy/selection.ts";
import type { Run } from "./host.ts";

const FIRST_POLL_MS = 100;
const SLOWEST_POLL_MS = SECOND;

/** One service during one run: what heal has seen of it and done to it. It only observes. */
export class Case {
  readonly name: string;
  readonly actions: ActionReport[] = [];
  memory: Memory;
  diagnosis: Diagnosis = { kind: "unknown", reason: "not looked at" };
  assessment: Assessment;
  /** The fault that this run's first repair was for. */
  repairedFor?: string;

  constructor(
    readonly run: Run,
    readonly subject: Subject,
    /** The service's record as the run found it. */
    readonly found: ServiceRecord,
  ) {
    this.name = subject.service.name;
    this.memory = recall(found.memory, subject.service, found.incident?.told !== undefined);
    this.assessment = { diagnosis: this.diagnosis, memory: this.memory, containers: [], serving: [] };
  }

  get record(): ServiceRecord {
    return recordOf(this.run.ledger.read(), this.name);
  }

  get acted(): boolean {
    return this.actions.some(({ outcome }) => outcome === "done" || outcome === "failed");
  }

  /** It was failing until this run. */
  get recovered(): boolean {
    return this.diagnosis.kind === "healthy" && (this.acted || this.found.incident !== undefined);
  }

  /** The pause or maintenance window that covers it now. */
  hold(): string | undefined {
    const { policy, ledger, clock } = this.run;
    return holdOn(this.name, policy, ledger.read(), clock.nowMs());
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
    const probes = needsProbes(assessment) ? await Promise.all(service.http.map(run.probe)) : [];
    const onProbation = incident !== undefined;
    const { diagnosis, memory } = diagnose({
      service,
      assessment,
      probes,
      onProbation,
      nowMs: run.clock.nowMs(),
    });
    this.memory = memory;
    this.diagnosis = diagnosis;
    return diagnosis;
  }

  /** Repeats a failing check until it passes or `tolerate` is over. */
  confirm(): Promise<Diagnosis> {
    return this.waitOut(0);
  }

  /** Looks again, and waits for a verdict for as long as a start may take. */
  async verify(): Promise<Diagnosis> {
    await this.look();
    const { service } = this.subject;
    const settleMs = Math.max(
      0,
      ...this.assessment.containers.map((container) => settleMsOf(service, container)),
    );
    return this.waitOut(this.run.clock.nowMs() + settleMs + DEFAULT_TOLERATE_MS);
  }

  private async waitOut(startingUntilMs: number): Promise<Diagnosis> {
    const { clock, signal } = this.run;
    for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(1.3 * pollMs, SLOWEST_POLL_MS)) {
      const { diagnosis } = this;
      const nowMs = clock.nowMs();
      const undecided =
        diagnosis.kind === "suspect"
          ? diagnosis.untilMs - nowMs <= LONGEST_WAIT_IN_PASS_MS
          : diagnosis.kind === "starting" && nowMs < startingUntilMs;
      if (!undecided || this.hold()) return diagnosis;
      await clock.sleep(pollMs, signal);
      if (signal.aborted) return diagnosis;
      await this.look();
    }
  }
}
