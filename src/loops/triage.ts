import type { Snapshot } from "../model/container.ts";
import type { Diagnosis } from "../model/diagnosis.ts";
import type { HealError } from "../model/error.ts";
import type { ServiceReport } from "../model/report.ts";
import { recordOf } from "../model/state.ts";
import { type Dependency, planForDependent, type Wait } from "../policy/dependencies.ts";
import {
  FEWEST_SERVICES,
  failsWhileRunning,
  type MassFailure,
  massFailureAmong,
} from "../policy/mass-failure.ts";
import type { Escalation } from "../policy/plan.ts";
import { ancestorsOf, type Subject } from "../policy/roster.ts";
import { sharesNetworkOf } from "../policy/selection.ts";
import { Case } from "./case.ts";
import type { Run } from "./host.ts";
import { announceStop, type Company, close, escalate, join, takeUp } from "./incidents.ts";
import { climb, planFor } from "./ladder.ts";
import { isEngineTrouble } from "./run.ts";
import { reportOf } from "./service-report.ts";
import { reconnectSidecars } from "./sidecars.ts";

interface Entry {
  patient: Case;
  firstLook: Promise<Diagnosis>;
  /** After a failing check has had its time. */
  confirmed: Promise<Diagnosis>;
  report?: Promise<ServiceReport>;
}

/** Decides who is repaired when: root causes first, one of a crowd first, and the rest side by side. */
export class Triage {
  /** Set if the engine failed on the way. */
  failure?: HealError;
  readonly cases: Case[];
  private readonly roster: Map<string, Subject>;
  private readonly entries = new Map<string, Entry>();
  private mass?: Promise<MassFailure | undefined>;

  constructor(
    run: Run,
    subjects: Subject[],
    private readonly snapshot: Snapshot,
  ) {
    const state = run.ledger.read();
    this.roster = new Map(subjects.map((subject) => [subject.service.name, subject]));
    this.cases = subjects.map((subject) => new Case(run, subject, recordOf(state, subject.service.name)));
    for (const patient of this.cases) {
      const firstLook = patient.examine(snapshot, patient.found);
      const confirmed = firstLook.then(() => this.surviving(patient, () => patient.confirm()));
      // Whoever needs these awaits them, and then meets the error.
      confirmed.catch(() => undefined);
      this.entries.set(patient.name, { patient, firstLook, confirmed });
    }
  }

  async treatAll(): Promise<ServiceReport[]> {
    const watched = this.cases.filter(({ subject }) => subject.watched);
    const reports = watched.map(({ name }) => this.reportFor(name));
    // An error in one service must not leave another's action unrecorded.
    await Promise.allSettled(reports);
    return Promise.all(reports);
  }

  private entry(name: string): Entry {
    return this.entries.get(name) as Entry;
  }

  private reportFor(name: string): Promise<ServiceReport> {
    const entry = this.entry(name);
    entry.report ??= this.treat(entry);
    return entry.report;
  }

  private async treat({ patient, confirmed }: Entry): Promise<ServiceReport> {
    await confirmed;
    if (!patient.subject.watched) return reportOf(patient);
    takeUp(patient);
    let ending: Wait | Escalation | undefined;
    await this.surviving(patient, async () => {
      ending = await this.repair(patient);
    });
    if (!patient.hold()) await this.record(patient, ending);
    return reportOf(patient, ending);
  }

  private async repair(patient: Case): Promise<Wait | Escalation | undefined> {
    await this.followNetworkOwner(patient);
    if (patient.diagnosis.kind !== "failing" || patient.hold()) return undefined;
    const blocked = (await this.awaitDependencies(patient)) ?? (await this.awaitCanary(patient));
    if (blocked) return blocked;
    return climb(patient, {
      afterAction: async (action) => {
        if (action.kind !== "start" && action.kind !== "restart") return;
        const shared = this.snapshot.listed.some((each) => sharesNetworkOf(each, action.container));
        if (shared) await reconnectSidecars(patient, action.container, this.cases);
      },
    });
  }

  /** A sidecar that looked well may have been cut off, or restarted, along with its network's owner. */
  private async followNetworkOwner(patient: Case): Promise<void> {
    if (!patient.assessment.containers.some(({ networkOwner }) => networkOwner)) return;
    const owners = await Promise.all(patient.subject.needs.map((name) => this.reportFor(name)));
    if (patient.acted) await patient.verify();
    else if (owners.some(({ actions }) => actions.length > 0)) await patient.look();
  }

  private async awaitDependencies(patient: Case): Promise<Wait | Escalation | undefined> {
    const names = ancestorsOf(patient.name, this.roster);
    await Promise.all(names.map((name) => this.reportFor(name)));
    const nowMs = patient.run.clock.nowMs();
    const { waitingSinceMs } = patient.memory;
    const dependencies = names.map((name) => this.dependency(name));
    const blocked = planForDependent(patient.name, dependencies, nowMs - (waitingSinceMs ?? nowMs));
    patient.memory = { ...patient.memory, waitingSinceMs: blocked && (waitingSinceMs ?? nowMs) };
    if (blocked) return blocked;
    if (waitingSinceMs !== undefined || names.some((name) => this.entry(name).patient.recovered)) {
      // Its failure was probably the dependency's, so it gets time to pass by itself.
      patient.giveGrace();
      await patient.verify();
    }
    return undefined;
  }

  private dependency(name: string): Dependency {
    const { patient } = this.entry(name);
    const { subject, diagnosis, assessment } = patient;
    const serving = assessment.serving.length > 0;
    return { subject, diagnosis, serving, hold: patient.hold(), incident: patient.record.incident };
  }

  private async awaitCanary(patient: Case): Promise<Wait | undefined> {
    if (!failsWhileRunning(patient.diagnosis)) return undefined;
    this.mass ??= this.findMassFailure();
    const mass = await this.mass;
    if (!mass?.others.includes(patient.name)) return undefined;
    await this.reportFor(mass.canary);
    if (this.entry(mass.canary).patient.diagnosis.kind !== "healthy") {
      const reason = `most services fail together, so it waits until ${mass.canary} is cured`;
      return { kind: "wait", on: mass.canary, state: "failing", reason };
    }
    await patient.look();
    await patient.confirm();
    return undefined;
  }

  private async findMassFailure(): Promise<MassFailure | undefined> {
    const watched = this.cases.filter(({ subject }) => subject.watched);
    if (watched.length < FEWEST_SERVICES) return undefined;
    const firstLooks = await Promise.all(watched.map(({ name }) => this.entry(name).firstLook));
    const unwell = watched.filter((each, index) => firstLooks[index]?.kind !== "healthy" && !each.hold());
    if (unwell.length * 2 <= watched.length) return undefined;
    const casualties = unwell.map(async (patient) => {
      const diagnosis = await this.entry(patient.name).confirmed;
      const causes = await Promise.all(
        ancestorsOf(patient.name, this.roster).map((name) => this.entry(name).confirmed),
      );
      return {
        name: patient.name,
        diagnosis,
        explained: causes.some(({ kind }) => kind !== "healthy" && kind !== "unknown"),
        repairable: diagnosis.kind === "failing" && planFor(patient, diagnosis).kind === "repair",
        incident: patient.record.incident,
      };
    });
    return massFailureAmong(await Promise.all(casualties), watched.length);
  }

  private async record(patient: Case, ending: Wait | Escalation | undefined): Promise<void> {
    const { diagnosis } = patient;
    if (ending?.kind === "wait") join(this.entry(ending.on).patient, { affected: [patient.name] });
    else if (ending && diagnosis.kind === "failing")
      escalate(patient, diagnosis, ending, await this.companyOf(patient));
    else if (diagnosis.kind === "held" && diagnosis.hold === "stopped") announceStop(patient);
    else if (patient.recovered) close(patient, await this.companyOf(patient));
    if (patient.acted && diagnosis.kind !== "healthy") join(patient, await this.companyOf(patient));
  }

  private async companyOf(patient: Case): Promise<Company> {
    const mass = await this.mass;
    const canary = mass?.canary === patient.name;
    const dependents = this.cases.filter(
      ({ name, subject }) => subject.watched && ancestorsOf(name, this.roster).includes(patient.name),
    );
    const looks = await Promise.all(dependents.map(({ name }) => this.entry(name).firstLook));
    const failing = dependents.filter((_, index) =>
      ["failing", "suspect"].includes(looks[index]?.kind ?? ""),
    );
    return { canary, affected: [...(canary ? mass.others : []), ...failing.map(({ name }) => name)] };
  }

  /** An engine that fails halfway leaves this service unknown, and the run unverified. */
  private async surviving(patient: Case, work: () => Promise<unknown>): Promise<Diagnosis> {
    try {
      await work();
    } catch (error) {
      if (!isEngineTrouble(error)) throw error;
      this.failure ??= error;
      patient.diagnosis = { kind: "unknown", reason: error.problem };
    }
    return patient.diagnosis;
  }
}
