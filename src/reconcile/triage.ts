import { keepsReleases } from "../incident/allowlist.ts";
import { planForDependent, type Wait } from "../incident/dependencies.ts";
import { earlierTries } from "../incident/incident.ts";
import { failsWhileRunning } from "../incident/mass-failure.ts";
import type { Escalation } from "../incident/plan.ts";
import { leftoversOf } from "../incident/selection.ts";
import type { ServiceReport } from "../model/report.ts";
import { MINUTE } from "../model/time.ts";
import type { Case } from "./case.ts";
import { announceStop, catchUpOnRecord, closeRecovered, escalate, noteAffected } from "./incidents.ts";
import { tendReleases } from "./known-good.ts";
import { climb, type Ladder } from "./ladder.ts";
import { reportOf } from "./service-report.ts";
import { reconnectSidecars } from "./sidecars.ts";
import { announceStandIn, clearLeftovers } from "./stand-in.ts";
import { finishSwap } from "./swap-completion.ts";
import { showConditions } from "./swap-preparation.ts";
import type { Ward } from "./ward.ts";

/** A dependent's healthcheck may report a dependency's outage this long after it is over. */
const RECENT_MS = MINUTE;

/** How a loop repairs a service whose turn has come. */
export type Treatment = (patient: Case, ladder: Ladder) => Promise<Escalation | undefined>;

/** Decides who is repaired when: root causes first, one of a crowd first, and the rest side by side. */
export class Triage {
  private readonly reports = new Map<Case, Promise<ServiceReport> | undefined>();

  constructor(
    private readonly ward: Ward,
    private readonly treatment: Treatment = climb,
  ) {
    for (const patient of ward.patients) this.reports.set(patient, undefined);
  }

  async treatAll(
    onReport?: (patient: Case, report: ServiceReport) => Promise<void>,
  ): Promise<ServiceReport[]> {
    const reports = this.ward.patients.map(async (patient) => {
      const report = await this.reportFor(patient.name);
      await onReport?.(patient, report);
      return report;
    });
    // An error in one service must not leave another's action unrecorded.
    await Promise.allSettled(reports);
    return Promise.all(reports);
  }

  private reportFor(name: string): Promise<ServiceReport> {
    const { patient, confirmed } = this.ward.bed(name);
    if (!this.reports.has(patient)) return confirmed.then(() => reportOf(patient));
    const report = this.reports.get(patient) ?? confirmed.then(() => this.treat(patient));
    this.reports.set(patient, report);
    return report;
  }

  private async treat(patient: Case): Promise<ServiceReport> {
    const report = await this.ward.surviving(patient, async () => {
      await this.followNetworkOwner(patient);
      const attend = async (): Promise<Wait | Escalation | undefined> => {
        catchUpOnRecord(patient);
        const ending = (await resumeSwap(patient)) ?? (await this.repair(patient));
        if (!patient.hold()) await this.record(patient, ending);
        return ending;
      };
      const ending = await (needsLock(patient) ? patient.run.withLock(attend) : attend());
      await showConditions(patient);
      return reportOf(patient, ending, await tendReleases(patient));
    });
    return report ?? reportOf(patient);
  }

  private async repair(patient: Case): Promise<Wait | Escalation | undefined> {
    if (patient.diagnosis.kind !== "failing" || patient.hold()) return undefined;
    const blocked = (await this.awaitDependencies(patient)) ?? (await this.awaitCanary(patient));
    return (
      blocked ??
      this.treatment(patient, {
        afterAction: (action) => reconnectSidecars(patient, action, this.ward),
      })
    );
  }

  /** A sidecar that looked well may have been cut off, or restarted, along with its network's owner. */
  private async followNetworkOwner(patient: Case): Promise<void> {
    if (!patient.assessment.containers.some(({ networkOwner }) => networkOwner)) return;
    const owners = await Promise.all(patient.subject.needs.map((name) => this.reportFor(name)));
    if (patient.acted) await patient.verify();
    else if (owners.some(({ actions }) => actions.length > 0)) await patient.look();
  }

  private async awaitDependencies(patient: Case): Promise<Wait | Escalation | undefined> {
    const names = this.ward.ancestorsOf(patient.name);
    await Promise.all(names.map((name) => this.reportFor(name)));
    const causes = names.map((name) => this.ward.bed(name).patient);
    const nowMs = patient.run.clock.nowMs();
    const { waitingSinceMs } = patient.memory;
    const blocked = planForDependent(
      patient.name,
      causes.map((cause) => cause.asDependency()),
      waitingSinceMs ?? nowMs,
      nowMs,
    );
    patient.memory = { ...patient.memory, waitingSinceMs: blocked && (waitingSinceMs ?? nowMs) };
    const sinceMs = Math.max(patient.memory.graceFromMs ?? 0, nowMs - RECENT_MS);
    const justBack = causes.some(({ recovered, memory }) => recovered || (memory.failedAtMs ?? 0) > sinceMs);
    if (!blocked && (waitingSinceMs !== undefined || justBack)) {
      // Its failure was probably the dependency's, so it gets time to pass by itself.
      patient.giveGrace();
      await patient.verify();
    }
    return blocked;
  }

  private async awaitCanary(patient: Case): Promise<Wait | undefined> {
    const mass = failsWhileRunning(patient.diagnosis) ? await this.ward.massFailure() : undefined;
    if (!mass?.others.includes(patient.name)) return undefined;
    await this.reportFor(mass.canary);
    if (this.ward.bed(mass.canary).patient.diagnosis.kind !== "healthy") {
      const reason = `most services fail together, so it waits until ${mass.canary} is cured`;
      return { kind: "wait", on: mass.canary, canary: true, state: "failing", reason };
    }
    await patient.look();
    await patient.confirm();
    return undefined;
  }

  private async record(patient: Case, ending: Wait | Escalation | undefined): Promise<void> {
    const { diagnosis } = patient;
    const { ward } = this;
    if (ending?.kind === "wait")
      noteAffected(ward.bed(ending.on).patient, { affected: [patient.name], canary: ending.canary });
    else if (ending && diagnosis.kind === "failing")
      await escalate(patient, diagnosis, ending, await ward.affectedBy(patient));
    else if (diagnosis.kind === "held" && diagnosis.hold === "stopped") announceStop(patient);
    else if (diagnosis.kind === "healthy" && patient.standsIn) announceStandIn(patient);
    else if (diagnosis.kind === "healthy") {
      if (diagnosis.partly) announceStop(patient);
      await clearLeftovers(patient);
      if (patient.recovered) closeRecovered(patient, await ward.affectedBy(patient));
    }
    if (patient.acted && diagnosis.kind !== "healthy") noteAffected(patient, await ward.affectedBy(patient));
  }
}

function needsLock(patient: Case): boolean {
  const { diagnosis, found } = patient;
  return diagnosis.kind === "failing" || !!found.incident || !!found.unfinished || showsSwap(patient);
}

function showsSwap({ subject, assessment, standsIn }: Case): boolean {
  return standsIn || leftoversOf(subject.service.selector, assessment.snapshot.listed).length > 0;
}

/** A swap that an earlier run left unfinished comes before any judgement of what it left. */
async function resumeSwap(patient: Case): Promise<Escalation | undefined> {
  const maybe = showsSwap(patient) || (keepsReleases(patient.subject.service) && patient.found.incident);
  const ending = maybe && !patient.hold() ? await finishSwap(patient) : undefined;
  // A reset since the swap began has given the ladder its tries back, and undoing the swap must not take them.
  const wasReset = ending && earlierTries(patient.record, undefined, patient.run.clock.nowMs()).length === 0;
  return wasReset && !patient.run.releaseStore.swap(patient.name) ? undefined : ending;
}
