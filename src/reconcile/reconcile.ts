import { allowlistRefusal, keepsReleases } from "../incident/allowlist.ts";
import type { Decision } from "../incident/decision.ts";
import { holdOn, holdOnContainers } from "../incident/holds.ts";
import { cureOf } from "../incident/journal.ts";
import { lookOf } from "../incident/look.ts";
import type { Facts, Observation, Profile, Seen } from "../incident/observation.ts";
import { isStandIn, leftoversOf, realName } from "../incident/selection.ts";
import { step } from "../incident/step.ts";
import { targetOf } from "../model/action.ts";
import { describeHolder, type Holder } from "../model/claim.ts";
import type { Finding } from "../model/signal.ts";
import type { ServiceRecord, State } from "../model/state.ts";
import { claimant } from "../store/claims.ts";
import { withPulse } from "../trends/pulse.ts";
import { FACTS, type Inquiry } from "./facts.ts";
import type { Observed, Observer } from "./observer.ts";
import { perform, retire, tend } from "./perform.ts";
import type { Next } from "./queue.ts";
import { isRoutine, saveUpdate } from "./records.ts";
import type { Run } from "./run.ts";
import { noteDecision, type Work } from "./work.ts";

/** Another run has just changed the record, or a service with the same container is being repaired. */
const RETRY_MS = 50;
const SIBLING_MS = 500;

export interface Turn {
  name: string;
  work: Work;
  profile: Profile;
  run: Run;
  observer: Observer;
  /** Whether some run is at work on that service now. */
  isBusy(name: string): boolean;
  /** Set by the slow pass: the turn is about this finding, as it stands after the look. */
  finding?(seen: Seen): Promise<Finding>;
  /** Its first probes count towards the slow pass's latency and error rate. */
  measures?: boolean;
  beforeRepair?(): Promise<void>;
}

/** One turn of one service: observe, step, save, perform. It never sleeps, and says when it wants the next. */
export async function reconcile(turn: Turn): Promise<Next> {
  const { name, work, profile, run, observer } = turn;
  const { store, clock } = run.ports;
  const early = run.claims?.rival(store.read(), { service: name, containers: [] });
  if (early) return leaveTo(early, turn);

  const observed = await observer.look(name, {
    profile,
    cache: work.cache,
    isFirst: !work.isFollowed,
    // A turn that outlasts a reload must not keep a service that the new policy has dropped.
    subject: work.seenIn === run ? work.seen?.subject : undefined,
  });
  if (!observed) {
    work.seen = undefined;
    if (run.claims?.has(name)) await run.records.write(({ state }) => run.claims?.drop(state, name));
    return {};
  }
  work.seenIn = run;
  const containers = claimedNames(observed.seen);
  const state = store.read();
  const rival = run.claims?.rival(state, { service: name, containers });
  if (rival) return leaveTo(rival, turn);

  const holder = run.gate ? undefined : claimant(state, name, run.ports.leases);
  if (holder) return lookOnly(holder, observed.seen, turn);

  const { record } = observed;
  const { decision, inquiry } = await decide(observed, state, turn);
  const isCurrent = (now: State): boolean => run.records.get(name, now).version === record.version;
  const again = { againAtMs: clock.nowMs() + RETRY_MS, awaited: true };
  if (!turn.finding) recordLook(inquiry);
  if (!run.gate) return foresee(decision, inquiry, turn);
  if (decision.intent) return (await perform(decision, inquiry, { ...turn, containers, isCurrent })) ?? again;

  const isOver = !decision.awaited && !decision.retire;
  const final = isOver && turn.measures ? withMeasures(decision, work, observed) : decision;
  const dropsClaim = run.claims?.has(name) && (isOver || decision.waitsFor !== undefined);
  if (isRoutine(record, final) && !dropsClaim) run.records.note(name, final.record);
  else {
    const isSaved = await run.records.write((change) => {
      if (!isCurrent(change.state) || run.claims?.rival(change.state, { service: name, containers }))
        return false;
      saveUpdate(run.ports, change, name, final, run.loop);
      if (dropsClaim) run.claims?.drop(change.state, name);
      return true;
    });
    if (!isSaved) return again;
  }
  noteDecision(work, decision, inquiry.seen, record);
  if (decision.retire) return retire(decision.retire, turn);
  return isOver && (await tend(decision, inquiry, turn)) ? { ...again, wakes: decision.wakes } : decision;
}

/** Runs `step`, and finds out whatever it asks for. */
async function decide(
  { record, seen, roster }: Observed,
  state: State,
  turn: Turn,
): Promise<{ decision: Decision; inquiry: Inquiry }> {
  const { name, work, profile, run, observer, isBusy } = turn;
  const { ports, records, signal } = run;
  const { policy, clock, ownIds, releaseStore } = ports;
  const finding = await turn.finding?.(seen);
  const maySwap =
    keepsReleases(seen.subject.service) || record.incident || seen.assessment.containers.some(isStandIn);
  const { targets = [] } = finding ?? (seen.diagnosis.kind === "failing" ? seen.diagnosis : {});
  const facts: Facts = {};
  const observation: Observation = {
    ...{ ...seen, finding, policy, state, ownIds, facts, progress: work.progress },
    hold:
      holdOn(name, policy, state, clock.nowMs()) ?? holdOnContainers(targets, policy, state, clock.nowMs()),
    swap: maySwap ? releaseStore.swap(name) : undefined,
    dependents: new Map(roster.dependentsOf(name).map((each) => [each, records.get(each, state)])),
  };
  const inquiry = { seen: observation, record, profile, roster, ports, observer, records, signal, isBusy };
  for (;;) {
    const result = step(record, observation, profile, clock.nowMs());
    if (!("ask" in result)) return { decision: result, inquiry };
    Object.assign(facts, { [result.ask]: await FACTS[result.ask](inquiry) });
  }
}

/** In the middle of a swap, all of a service's containers may be aside. */
function claimedNames({ subject, assessment: { containers, snapshot } }: Seen): string[] {
  return [
    ...new Set([...containers, ...leftoversOf(subject.service.selector, snapshot.listed)].map(realName)),
  ];
}

function leaveTo(holder: Holder, { name, work, run }: Turn): Next {
  const isOwn = run.claims?.isOwn(holder);
  const reason = isOwn
    ? "another service that selects its container is being repaired"
    : `it is claimed by ${describeHolder(holder)}`;
  work.claimedBy = isOwn ? undefined : holder;
  work.report = { name, state: "held", reason, actions: work.progress.actions };
  return isOwn ? { againAtMs: run.ports.clock.nowMs() + SIBLING_MS, awaited: true } : {};
}

/** A dry run would take another run's unfinished work for that of one that died, so it plans nothing there. */
function lookOnly(holder: Holder, { diagnosis }: Seen, { name, work }: Turn): Next {
  const reason = `${diagnosis.reason}; it is claimed by ${describeHolder(holder)}`;
  work.report = { name, state: diagnosis.kind === "failing" ? "failing" : "held", reason, actions: [] };
  return {};
}

/** A dry run prints the decision, and performs nothing. */
async function foresee(
  decision: Decision,
  inquiry: Inquiry,
  { name, work, profile, run }: Turn,
): Promise<Next> {
  const { seen } = inquiry;
  const { intent } = decision;
  const { swap, diagnosis, subject, assessment } = seen;
  const nowMs = run.ports.clock.nowMs();
  await run.records.write((change) => saveUpdate(run.ports, change, name, decision));
  const plan = (actions: Decision["progress"]["actions"], standing = {}): void =>
    noteDecision(
      work,
      { ...decision, ...standing, progress: { ...decision.progress, actions } },
      seen,
      inquiry.record,
    );
  if (intent?.failing) {
    const planned = { action: intent.name, outcome: "planned", detail: intent.reason } as const;
    plan(
      intent.actions.map((action) => ({
        ...planned,
        container: targetOf(action)?.name,
      })),
    );
  } else if (intent && swap && swap.phase !== "serving") {
    const detail = swap.phase === "verifying" ? "keep it if it passes its checks, else undo it" : "undo it";
    const reason = `the ${swap.action} to ${swap.release} was cut short`;
    plan([{ action: "restore", outcome: "planned", detail }], {
      state: "unknown",
      reason,
      stop: "unverified",
    });
    return {};
  } else {
    plan([]);
    // Each clean-up is tried once, so the next turn goes past it.
    if (intent || decision.retire) return { againAtMs: nowMs, awaited: true };
  }
  // It shows whether a stand-in could start, even while other remedies come first.
  const mayStandIn =
    profile.fallback &&
    !allowlistRefusal(subject.service, profile.fallback, nowMs) &&
    !assessment.containers.some(isStandIn);
  if (
    work.report &&
    mayStandIn &&
    !decision.awaited &&
    (diagnosis.kind === "failing" || diagnosis.kind === "held")
  )
    work.report.conditions ??= (await FACTS.swap(inquiry)).conditions;
  return intent ? {} : decision;
}

function recordLook({ seen, record: { incident }, profile, ports }: Inquiry): void {
  const { subject, diagnosis, memory, probes, assessment, hold } = seen;
  const isDeploying = profile.awaitsVerdict && diagnosis.kind === "starting" && !incident;
  const look = lookOf({
    ...{ service: subject.service.name, diagnosis, memory, checks: probes, nowMs: ports.clock.nowMs() },
    containers: assessment.containers,
    events: assessment.snapshot.history.events,
    hold: hold ?? (isDeploying ? "a deploy is under way" : undefined),
    attempts: incident?.attempts,
    curedBy: incident && cureOf(incident),
  });
  ports.recordLooks([look]);
}

/** A service that is being deployed or mended by hand says nothing of its usual self. */
function withMeasures(decision: Decision, { first }: Work, { record, seen }: Observed): Decision {
  if (decision.state === "held" || decision.state === "starting" || first?.isMeasured) return decision;
  const before: ServiceRecord = { ...(first?.record ?? record), pulse: record.pulse };
  const pulse = withPulse(before, first?.probes ?? seen.probes, seen.memory, decision.state);
  return { ...decision, record: { ...decision.record, pulse } };
}
