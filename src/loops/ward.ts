import type { Snapshot } from "../model/container.ts";
import type { Diagnosis } from "../model/diagnosis.ts";
import type { HealError } from "../model/error.ts";
import { recordOf } from "../model/state.ts";
import { FEWEST_SERVICES, type MassFailure, massFailureAmong } from "../policy/mass-failure.ts";
import { ancestorsOf, rosterOf, type Subject } from "../policy/roster.ts";
import { interestIn } from "../policy/selection.ts";
import { Case } from "./case.ts";
import type { Run } from "./host.ts";
import type { Company } from "./incidents.ts";
import { planFor } from "./ladder.ts";
import { isEngineTrouble } from "./run.ts";

interface Bed {
  patient: Case;
  firstLook: Promise<Diagnosis>;
  /** After a failing check has had its time. */
  confirmed: Promise<Diagnosis>;
}

/** Picks the watched services that a run is about. */
export type Scope = (watched: Subject[], listed: Snapshot["listed"]) => Subject[];

/** The services of one run, all examined at once, and how their failures relate. */
export class Ward {
  /** Set if the engine failed on the way. */
  failure?: HealError;
  /** The cases in scope. What they depend on is looked at too, but not treated. */
  readonly patients: Case[];
  private readonly beds = new Map<string, Bed>();
  private readonly roster: Map<string, Subject>;
  private mass?: Promise<MassFailure | undefined>;

  static async admit(run: Run, scope: Scope = (watched) => watched): Promise<Ward> {
    const snapshot = await run.reader.snapshot((listed) =>
      select(run, scope, listed).examined.flatMap(({ service }) => interestIn(service.selector, listed)),
    );
    return new Ward(run, snapshot, scope);
  }

  private constructor(run: Run, snapshot: Snapshot, scope: Scope) {
    const { roster, chosen, examined } = select(run, scope, snapshot.listed);
    const state = run.ledger.read();
    this.roster = roster;
    for (const subject of examined) {
      const patient = new Case(run, subject, recordOf(state, subject.service.name), snapshot);
      const firstLook = patient.examine(snapshot, patient.found);
      const confirmed = firstLook
        .then(() => this.surviving(patient, () => patient.confirm()))
        .then(() => patient.diagnosis);
      // Whoever needs these awaits them, and then meets the error.
      confirmed.catch(() => undefined);
      this.beds.set(patient.name, { patient, firstLook, confirmed });
    }
    this.patients = chosen.map(({ service }) => this.bed(service.name).patient);
  }

  bed(name: string): Bed {
    return this.beds.get(name) as Bed;
  }

  ancestorsOf(name: string): string[] {
    return ancestorsOf(name, this.roster);
  }

  massFailure(): Promise<MassFailure | undefined> {
    this.mass ??= this.findMassFailure();
    return this.mass;
  }

  /** The services that failed because of this one, or together with it. */
  async companyOf({ name }: Case): Promise<Company> {
    const mass = await this.mass;
    const canary = mass?.canary === name;
    const dependents = this.patients.filter((each) => this.ancestorsOf(each.name).includes(name));
    const looks = await Promise.all(dependents.map((each) => this.bed(each.name).firstLook));
    const failing = dependents.filter((_, index) =>
      ["failing", "suspect"].includes(looks[index]?.kind ?? ""),
    );
    return { canary, affected: [...(canary ? mass.others : []), ...failing.map((each) => each.name)] };
  }

  /** An engine that fails halfway leaves this service unknown, and the run unverified. */
  async surviving<T>(patient: Case, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!isEngineTrouble(error)) throw error;
      this.failure ??= error;
      patient.diagnosis = { kind: "unknown", reason: error.problem };
      return undefined;
    }
  }

  private async findMassFailure(): Promise<MassFailure | undefined> {
    const total = [...this.roster.values()].filter(({ watched }) => watched).length;
    if (total < FEWEST_SERVICES) return undefined;
    const beds = [...this.beds.values()].filter(({ patient }) => patient.subject.watched);
    const firstLooks = await Promise.all(beds.map(({ firstLook }) => firstLook));
    const unwell = beds.filter(
      ({ patient }, index) => firstLooks[index]?.kind !== "healthy" && !patient.hold(),
    );
    if (unwell.length * 2 <= total) return undefined;
    const casualties = unwell.map(async ({ patient, confirmed }) => {
      const diagnosis = await confirmed;
      const causes = await Promise.all(
        this.ancestorsOf(patient.name).map((name) => this.bed(name).confirmed),
      );
      return {
        name: patient.name,
        diagnosis,
        explained: causes.some(({ kind }) => kind !== "healthy" && kind !== "unknown"),
        repairable: diagnosis.kind === "failing" && planFor(patient, diagnosis).kind !== "escalate",
        incident: patient.record.incident,
      };
    });
    return massFailureAmong(await Promise.all(casualties), total);
  }
}

function select(
  { policy }: Run,
  scope: Scope,
  listed: Snapshot["listed"],
): { roster: Map<string, Subject>; chosen: Subject[]; examined: Subject[] } {
  const subjects = rosterOf(policy, listed);
  const roster = new Map(subjects.map((subject) => [subject.service.name, subject]));
  const chosen = scope(
    subjects.filter(({ watched }) => watched),
    listed,
  );
  const needed = new Set(chosen.map(({ service }) => service.name));
  // A Set's iterator also visits what is added on the way.
  for (const name of needed) for (const need of roster.get(name)?.needs ?? []) needed.add(need);
  return { roster, chosen, examined: subjects.filter(({ service }) => needed.has(service.name)) };
}
