import { allowlistRefusal } from "../incident/allowlist.ts";
import { budgetRefusal } from "../incident/budget.ts";
import { isSoundLink, mayFailItsProxy } from "../incident/dependencies.ts";
import { FAULTS } from "../incident/faults.ts";
import { holdOn } from "../incident/holds.ts";
import { findMassFailure } from "../incident/mass-failure.ts";
import { areNamedTogether, cameWith } from "../incident/neighbours.ts";
import type { Facts, Neighbour, Observation, Profile, Seen } from "../incident/observation.ts";
import { swapActionFor } from "../incident/plan.ts";
import { proxiesOf } from "../incident/proxies.ts";
import { ancestorsOf } from "../incident/roster.ts";
import { isAside, isStandIn, isUp, realName, selects } from "../incident/selection.ts";
import type { Container } from "../model/container.ts";
import type { Failing } from "../model/diagnosis.ts";
import type { ServiceRecord } from "../model/state.ts";
import { findCandidate } from "../releases/candidate.ts";
import { nobodyHolds, nothingServes, reopensPort } from "../releases/swap-conditions.ts";
import { condensedLog, findRule } from "./logs.ts";
import type { Observer, Roster } from "./observer.ts";
import type { Ports } from "./ports.ts";
import type { Records } from "./records.ts";

export interface Inquiry {
  seen: Observation;
  record: ServiceRecord;
  profile: Profile;
  roster: Roster;
  ports: Ports;
  observer: Observer;
  records: Records;
  signal: AbortSignal;
  /** Whether some run is at work on that service now. */
  isBusy(name: string): boolean;
}

const crowds = new WeakMap<Roster, ReturnType<typeof findMassFailure>>();

/** How to find out each thing that `step` may ask for. */
export const FACTS: {
  [Name in keyof Facts]-?: (inquiry: Inquiry) => Promise<Exclude<Facts[Name], undefined>>;
} = {
  dependencies: async (inquiry) => {
    const visited = new Set<string>();
    const visit = async (needs: string[]): Promise<Neighbour[]> => {
      const fresh = needs.filter((name) => !visited.has(name) && visited.add(name));
      const branches = fresh.map(async (name) => {
        const found = await neighbour(name, inquiry);
        return found ? [...(isSoundLink(found) ? [] : await visit(found.subject.needs)), found] : [];
      });
      return (await Promise.all(branches)).flat();
    };
    const needed = await visit(inquiry.seen.subject.needs);
    return [...needed, ...(await fronted(inquiry, visited))];
  },

  proxy: async (inquiry) => {
    const { diagnosis, subject } = inquiry.seen;
    const proxy = ("fault" in diagnosis && diagnosis.via) || subject.proxy;
    return (proxy && (await neighbour(proxy, inquiry))) || null;
  },

  crowd: async ({ seen, record, roster, records, ports, isBusy }) => {
    const { policy, state, assessment } = seen;
    const nowMs = ports.clock.nowMs();
    if (!crowds.has(roster)) {
      const mayRepair = (service: Seen["subject"]["service"]): boolean =>
        service.allow.some(({ action }) => action !== "start" && !allowlistRefusal(service, action, nowMs)) &&
        !budgetRefusal(service, policy, state, nowMs);
      const { listed } = assessment.snapshot;
      crowds.set(
        roster,
        findMassFailure({
          roster: roster.subjects,
          listed,
          mayRepair,
          recordOf: (name) => records.get(name, state),
        }),
      );
    }
    const crowd = crowds.get(roster);
    const sinceMs = record.incident?.openedAtMs ?? seen.memory.failingSinceMs ?? ports.clock.nowMs();
    return crowd && sinceMs > crowd.curedAtMs ? { ...crowd, busy: isBusy(crowd.canary) } : null;
  },

  rule: async ({ seen, record, ports }) =>
    (await findRule(seen.subject.service.name, record, failingOf(seen), ports)) ?? null,

  swap: async ({ seen, record, profile, ports, signal }) => {
    const { subject, assessment, hold, probes } = seen;
    const { service } = subject;
    const failing = failingOf(seen);
    const diagnosis = seen.diagnosis.kind === "failing" ? failing : seen.diagnosis;
    const name = swapActionFor(failing, record, profile.fallback) ?? "rollback";
    const other = failing.fault === "unwanted" ? (profile.goBack ?? {}) : undefined;
    const candidate = await findCandidate(name, service, assessment, { ...ports, signal }, other);
    const conditions = [candidate.verified];
    if (name === "emergency") {
      const made = probes.filter(({ kind }) => kind === "url");
      const answers = made.length > 0 ? made : await ports.checks.run({ ...service, direct: [] }, []);
      conditions.unshift(
        nothingServes(diagnosis, assessment, answers),
        nobodyHolds(diagnosis, assessment, hold),
      );
    }
    if (failing.closedPort && candidate.plan)
      conditions.push(reopensPort(candidate.plan.recipes, failing.closedPort));
    return { ...candidate, conditions };
  },

  context: async ({ seen, roster, observer, ports }) => {
    const failing = failingOf(seen);
    const names = seen.finding ? [] : [...seen.dependents.keys()];
    const [log, ...looks] = await Promise.all([
      failing.fault === "path" || !ports.openGate ? undefined : condensedLog(seen, ports),
      ...names.map((name) => observer.neighbour(name, roster)),
    ]);
    return {
      log,
      failingDependents: names.filter((_, index) =>
        ["failing", "suspect"].includes(looks[index]?.diagnosis.kind ?? ""),
      ),
    };
  },

  companions: async ({ seen, record, roster, ports }) => {
    const { replaced } = record.incident ?? {};
    const { service } = seen.subject;
    const { watched } = roster;
    const running = seen.assessment.snapshot.listed.filter(
      (each) => isUp(each) && !isStandIn(each) && !isAside(each) && !selects(service.selector, each),
    );
    const companions = new Map<string, boolean>();
    for (const container of replaced ? running : []) {
      const owner = watched.find((each) => selects(each.service.selector, container))?.service;
      if (replaced && cameWith(container, replaced, !!owner && areNamedTogether(service, owner)))
        companions.set(
          owner?.name ?? realName(container),
          !!owner && !allowlistRefusal(owner, "rollback", ports.clock.nowMs()),
        );
    }
    return [...companions].map(([name, goesBack]) => ({ name, goesBack }));
  },
};

/** What the step is about: the finding, or the service's own failure. */
function failingOf({ diagnosis, finding, assessment }: Observation): Failing {
  if (finding) {
    const { key, sentence: reason, targets } = finding;
    return { kind: "failing", fault: "degraded", reason, targets, finding: { key, try: [] } };
  }
  return diagnosis.kind === "failing"
    ? (diagnosis.onward ?? diagnosis)
    : { kind: "failing", fault: "ambiguous", reason: diagnosis.reason, targets: assessment.containers };
}

/** A proxy's checks may go through to the services behind it, also where it is not said to depend on them. */
async function fronted(inquiry: Inquiry, known: Set<string>): Promise<Neighbour[]> {
  const { seen, roster } = inquiry;
  const { name } = seen.subject.service;
  if (!FAULTS[failingOf(seen).fault].whileRunning) return [];
  const names = [...seen.dependents.keys()].filter(
    (each) =>
      !known.has(each) &&
      proxiesOf(roster.subjects.get(each) ?? {}).includes(name) &&
      !ancestorsOf(each, roster.subjects).includes(name),
  );
  const looks = await Promise.all(names.map((each) => neighbour(each, inquiry)));
  return looks.flatMap((each) => (each && mayFailItsProxy(each) ? [each] : []));
}

async function neighbour(name: string, inquiry: Inquiry): Promise<Neighbour | undefined> {
  const { observer, roster, records, ports, seen, isBusy } = inquiry;
  const found = await observer.neighbour(name, roster);
  if (!found) return undefined;
  const hold = holdOn(name, ports.policy, ports.store.read(), ports.clock.nowMs());
  const diagnosis = await latestVerdict(
    found,
    seen.memory.failingSinceMs ?? seen.assessment.snapshot.atMs,
    ports,
  );
  return { ...found, diagnosis, hold, record: records.get(name), busy: isBusy(name) };
}

/** Docker takes several failed probes to call a container unhealthy. A neighbour is judged by the latest, or by one made now. */
async function latestVerdict(
  { subject, diagnosis, probes, assessment }: Seen,
  sinceMs: number,
  { checks }: Ports,
): Promise<Seen["diagnosis"]> {
  // Nothing is kept of a container outside the policy, so its `tolerate` would never end.
  if (diagnosis.kind === "suspect" && !subject.watched && assessment.diagnosis.kind === "failing")
    return assessment.diagnosis;
  if (diagnosis.kind !== "healthy" || probes.length > 0 || assessment.serving.length === 0) return diagnosis;
  const fails = async (container: Container): Promise<boolean> => {
    const { check, probes: [...made] = [] } = container.health ?? {};
    const last = made.at(-1);
    if (!last || !check || !last.passed || last.startedAtMs >= sinceMs)
      return last?.passed === false && !last.couldNotRun;
    const [result] = await checks.run({ http: [], direct: [{ kind: "exec", ...check }] }, [container]);
    return result?.verdict === "fail";
  };
  const isFailing = (await Promise.all(assessment.serving.map(fails))).every(Boolean);
  return isFailing
    ? { kind: "suspect", fault: "unhealthy", reason: "its healthcheck has begun to fail", untilMs: 0 }
    : diagnosis;
}
