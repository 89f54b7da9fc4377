import { FEWEST_SERVICES, type MassFailure, massFailureAmong } from "../incident/mass-failure.ts";
import { ancestorsOf, rosterOf, type Subject } from "../incident/roster.ts";
import { interestIn, membersOf, selects } from "../incident/selection.ts";
import type { ContainerSummary, Snapshot } from "../model/container.ts";
import type { Diagnosis } from "../model/diagnosis.ts";
import { type HealError, isEngineTrouble } from "../model/error.ts";
import type { State } from "../model/state.ts";
import { recordOf } from "../model/state.ts";
import { Case } from "./case.ts";
import type { Run } from "./host.ts";
import type { Affected } from "./incidents.ts";
import { planFor } from "./ladder.ts";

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
  readonly admittedAtMs: number;
  /** The names of all watched services, in scope or not. */
  readonly watched: Set<string>;
  /** The cases in scope. What they depend on is looked at too, but not treated. */
  readonly patients: Case[];
  private readonly beds = new Map<string, Bed>();
  private readonly roster: Map<string, Subject>;
  private mass?: Promise<MassFailure | undefined>;

  static async admit(run: Run, scope: Scope = (watched) => watched, routine = false): Promise<Ward> {
    // A copy, so that both selections see the same incidents and nothing is judged uninspected.
    const { services, ...rest } = run.store.read();
    const state = {
      ...rest,
      services: new Map([...services].map(([name, record]) => [name, { ...record }])),
    };
    const snapshot = await run.reader.snapshot(
      (listed) =>
        select(run, scope, listed, state).examined.flatMap(({ service }) =>
          interestIn(service.selector, listed),
        ),
      routine,
    );
    return new Ward(run, snapshot, select(run, scope, snapshot.listed, state));
  }

  private constructor(
    private readonly run: Run,
    snapshot: Snapshot,
    { roster, chosen, examined }: Selection,
  ) {
    const treated = new Set(chosen);
    const state = run.store.read();
    this.roster = roster;
    this.admittedAtMs = snapshot.atMs;
    this.watched = new Set([...roster].filter(([, { watched }]) => watched).map(([name]) => name));
    for (const subject of examined) {
      const patient = new Case(
        run,
        subject,
        recordOf(state, subject.service.name),
        snapshot,
        treated.has(subject),
      );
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

  isWatched(container: ContainerSummary): boolean {
    return [...this.roster.values()].some(
      ({ watched, service }) => watched && selects(service.selector, container),
    );
  }

  massFailure(): Promise<MassFailure | undefined> {
    this.mass ??= this.findMassFailure();
    return this.mass;
  }

  /** The services that failed because of this one, or together with it. */
  async affectedBy({ name }: Case): Promise<Affected> {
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
    const total = this.watched.size;
    // After a deploy the shared cause is known, and each service needs its own rollback.
    if (total < FEWEST_SERVICES || this.run.loop === "post-deploy") return undefined;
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

interface Selection {
  roster: Map<string, Subject>;
  chosen: Subject[];
  examined: Subject[];
}

function select({ policy, loop }: Run, scope: Scope, listed: ContainerSummary[], state: State): Selection {
  const subjects = rosterOf(policy, listed, state);
  const roster = new Map(subjects.map((subject) => [subject.service.name, subject]));
  const watched = subjects.filter((subject) => subject.watched);
  const chosen = scope(watched, listed);
  // A pass over one service still has to see whether most of the others fail too.
  const unwell = ({ service }: Subject): boolean =>
    !!state.services.get(service.name)?.incident ||
    membersOf(service.selector, listed).some(({ listedHealth }) => listedHealth === "unhealthy");
  const crowd = loop === "watch" && chosen.length > 0 ? watched.filter(unwell) : [];
  const needed = new Set(
    [...chosen, ...(2 * (chosen.length + crowd.length) > watched.length ? crowd : [])].map(
      ({ service }) => service.name,
    ),
  );
  // A Set's iterator also visits what is added on the way.
  for (const name of needed) for (const need of roster.get(name)?.needs ?? []) needed.add(need);
  return { roster, chosen, examined: subjects.filter(({ service }) => needed.has(service.name)) };
}
