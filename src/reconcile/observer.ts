import { budgetRefusal } from "../incident/budget.ts";
import { carriedOver } from "../incident/check-history.ts";
import { type Neighbourhood, withNeighbours } from "../incident/neighbours.ts";
import type { Profile, Seen } from "../incident/observation.ts";
import { planRepair } from "../incident/plan.ts";
import { proxiesOf } from "../incident/proxies.ts";
import { ancestorsOf, rosterOf, type Subject } from "../incident/roster.ts";
import { containersOf, interestIn, leftoversOf } from "../incident/selection.ts";
import { askedText } from "../incident/wording.ts";
import type { ContainerSummary, Snapshot } from "../model/container.ts";
import type { ServiceRecord, State } from "../model/state.ts";
import { examineYoung } from "./early-exit.ts";
import { examine, type LookCache, releaseFacts } from "./examine.ts";
import type { Ports } from "./ports.ts";
import type { Records } from "./records.ts";

/** A look at a service that ended this short a while ago is fresh enough for another service's sake. */
const FRESH_MS = 500;

/** The services of one listing of the engine, and who depends on whom. */
export class Roster {
  readonly subjects: Map<string, Subject>;
  private reverse?: Map<string, string[]>;

  constructor(subjects: Subject[]) {
    this.subjects = new Map(subjects.map((subject) => [subject.service.name, subject]));
  }

  get watched(): Subject[] {
    return [...this.subjects.values()].filter(({ watched }) => watched);
  }

  /** The watched services that depend on it, directly or not, or that stand behind it. */
  dependentsOf(name: string): string[] {
    if (!this.reverse) {
      this.reverse = new Map();
      for (const subject of this.watched) {
        const { service } = subject;
        for (const cause of new Set([...ancestorsOf(service.name, this.subjects), ...proxiesOf(subject)]))
          this.reverse.set(cause, [...(this.reverse.get(cause) ?? []), service.name]);
      }
    }
    return this.reverse.get(name) ?? [];
  }
}

export interface Observed {
  /** The record that the look began from. */
  record: ServiceRecord;
  seen: Seen;
  roster: Roster;
}

export interface LookRequest {
  profile: Profile;
  cache: LookCache;
  /** This run has not been following the service, so what it was failing at may be long over. */
  isFirst: boolean;
  /** What it was at the last look. A labelled container leaves the roster when it is removed. */
  subject?: Subject;
}

/** Looks at services. Looks that come at the same time share one request to the engine. */
export class Observer {
  /** From the latest look. */
  roster = new Roster([]);
  private readonly rosters = new WeakMap<ContainerSummary[], Roster>();
  private readonly surveyed = new Map<
    string,
    { record: ServiceRecord; snapshot: Snapshot; roster: Roster; routine: boolean }
  >();
  private readonly latest = new Map<string, { seen: Promise<Seen>; endedMs?: number }>();
  private readonly wentBack = new WeakMap<Roster, Neighbourhood["wentBack"]>();

  constructor(
    private readonly ports: Ports,
    private readonly records: Records,
    private readonly signal: AbortSignal,
  ) {}

  /** Inspects the services that `pick` chooses in one go, for their next looks to begin from. Gives their names. */
  async survey(pick: (subject: Subject) => boolean, routine = false): Promise<string[]> {
    const state = this.ports.store.read();
    // Records come before the snapshot, so that a decision on an older snapshot is refused as stale.
    const before = new Map([...state.services.keys()].map((name) => [name, this.records.get(name, state)]));
    let names: string[] = [];
    const { snapshot, roster } = await this.snapshot((found) => {
      const subjects = found.watched.filter(pick);
      names = subjects.map(({ service }) => service.name);
      return subjects;
    }, routine);
    const after = this.ports.store.read();
    for (const name of names) {
      const record = this.records.get(name, after);
      if ((before.get(name) ?? record) === record && (before.has(name) || !record.last))
        this.surveyed.set(name, { record, snapshot, roster, routine });
    }
    return names;
  }

  /** What a survey saw is good only for a look that follows at once. */
  endSurvey(): void {
    this.surveyed.clear();
    // Each look holds a whole snapshot, and its service may never come again.
    const nowMs = this.ports.clock.nowMs();
    for (const [name, { endedMs = nowMs }] of this.latest)
      if (Math.abs(nowMs - endedMs) >= FRESH_MS) this.latest.delete(name);
  }

  async look(
    name: string,
    { profile, cache, isFirst, subject: known }: LookRequest,
  ): Promise<Observed | undefined> {
    const surveyed = this.surveyed.get(name);
    this.surveyed.delete(name);
    const stored = surveyed?.record ?? this.records.get(name);
    const subjectIn = ({ subjects }: Roster): Subject | undefined =>
      subjects.get(name)?.watched ? subjects.get(name) : known;
    const { snapshot, roster } = surveyed ?? (await this.snapshot((found) => [subjectIn(found)]));
    const subject = subjectIn(roster);
    if (!subject) return undefined;
    // The roster may be older than the exit: it comes from the last look, or from a list that lags behind.
    const hasLeft =
      subject.whileRunning &&
      !stored.incident &&
      containersOf(subject.service.selector, snapshot).some(({ status }) => status === "exited");
    if (hasLeft) return undefined;

    const memory = isFirst
      ? carriedOver(stored.memory, subject.service, stored.incident?.told !== undefined)
      : stored.memory;
    const record = { ...stored, memory };
    const routine = !!surveyed?.routine && !stored.incident;
    const upstreamMoved = subject.needs.some((need) => {
      const { movedAtMs = 0, passedAtMs = 0 } = this.records.get(need).memory;
      const { http = [], direct = [] } = roster.subjects.get(need)?.service ?? {};
      return (
        movedAtMs > (memory.passedAtMs ?? 0) && passedAtMs >= movedAtMs && http.length + direct.length > 0
      );
    });
    const given = { subject, record, profile, cache, routine, upstreamMoved, signal: this.signal };
    const examined = examineYoung(snapshot, {
      selector: subject.service.selector,
      clock: this.ports.clock,
      snapshot: async () => (await this.snapshot(() => [subject])).snapshot,
      examine: (each, abandoned) => examine({ ...given, snapshot: each, abandoned }, this.ports),
    });
    const own = await (routine ? examined : this.share(name, examined));

    const diagnosis = profile.goBack
      ? unwanted(own, profile.goBack.by)
      : withNeighbours(own, record, await this.around(subject, roster), this.ports.clock.nowMs());
    const isUnwanted = diagnosis.kind === "failing" && diagnosis.fault === "unwanted";
    const release = isUnwanted
      ? await releaseFacts({ subject, record, cache }, own.assessment, this.ports)
      : own.release;
    return { record: stored, seen: { ...own, diagnosis, release }, roster };
  }

  /** A fresh look at a service for another's sake. Nothing of it is saved. */
  async neighbour(name: string, { subjects }: Roster): Promise<Seen | undefined> {
    const subject = subjects.get(name);
    const known = this.latest.get(name);
    const nowMs = this.ports.clock.nowMs();
    if (!subject || (known && Math.abs(nowMs - (known.endedMs ?? nowMs)) < FRESH_MS)) return known?.seen;
    const record = this.records.get(name);
    const examined = this.snapshot(() => [subject]).then(({ snapshot }) =>
      examine({ subject, record, snapshot, signal: this.signal }, this.ports),
    );
    return this.share(name, examined);
  }

  private share(name: string, seen: Promise<Seen>): Promise<Seen> {
    const entry: { seen: Promise<Seen>; endedMs?: number } = { seen };
    const { clock } = this.ports;
    const forget = (): void => void (this.latest.get(name) === entry && this.latest.delete(name));
    this.latest.set(name, entry);
    seen.then(() => {
      entry.endedMs = clock.nowMs();
    }, forget);
    return seen;
  }

  private async snapshot(
    pick: (roster: Roster) => (Subject | undefined)[],
    routine = false,
  ): Promise<{ snapshot: Snapshot; roster: Roster }> {
    const { reader, policy, store } = this.ports;
    let { roster } = this;
    const snapshot = await reader.snapshot((listed) => {
      roster = this.rosters.get(listed) ?? new Roster(rosterOf(policy, listed, store.read()));
      this.rosters.set(listed, roster);
      const selectors = pick(roster).flatMap((subject) => subject?.service.selector ?? []);
      return selectors.flatMap((selector) => [
        ...interestIn(selector, listed),
        ...leftoversOf(selector, listed),
      ]);
    }, routine);
    this.roster = roster;
    return { snapshot, roster };
  }

  private async around({ service, restartsWith = [] }: Subject, roster: Roster): Promise<Neighbourhood> {
    const { policy, store, clock, ownIds } = this.ports;
    // Most services have nobody around them, and then the file need not be read.
    let read: State | undefined;
    const state = (): State => (read ??= store.read());
    const recordOf = (name: string): ServiceRecord => this.records.get(name, state());
    const inDoubt = roster
      .dependentsOf(service.name)
      .filter(
        (name) =>
          proxiesOf(roster.subjects.get(name) ?? {}).includes(service.name) &&
          (recordOf(service.name).incident?.fault === "upstream" || recordOf(name).memory.pathSinceMs),
      );
    const wentBack =
      this.wentBack.get(roster) ??
      roster.watched.flatMap(({ service }) => {
        const { replaced, standIn } = recordOf(service.name).incident ?? {};
        // `heal rollback` takes the companions back itself.
        return replaced && standIn && !replaced.askedBy ? [{ service, replaced }] : [];
      });
    this.wentBack.set(roster, wentBack);
    return {
      behind: (await Promise.all(inDoubt.map((name) => this.neighbour(name, roster)))).flatMap(
        (each) => each ?? [],
      ),
      restartsWith: new Map(restartsWith.map((name) => [name, recordOf(name)])),
      wentBack,
      mayRepair: (failing) =>
        planRepair({
          service,
          record: recordOf(service.name),
          failing,
          policy,
          state: state(),
          ownIds,
          nowMs: clock.nowMs(),
        }).kind === "repair",
      affordable: restartsWith.length > 0 && !budgetRefusal(service, policy, state(), clock.nowMs()),
    };
  }
}

/** What a person wants gone counts as failing, however well it does. */
function unwanted({ diagnosis, assessment: { containers } }: Seen, by: string): Seen["diagnosis"] {
  const isOpen = diagnosis.kind !== "held" && diagnosis.kind !== "unknown";
  return isOpen
    ? {
        kind: "failing",
        fault: "unwanted",
        reason: askedText(by),
        targets: containers,
      }
    : diagnosis;
}
