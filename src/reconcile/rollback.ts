import type { Profile } from "../incident/observation.ts";
import { isStandIn } from "../incident/selection.ts";
import { withRejected } from "../incident/service-history.ts";
import { askedText, nextAfterStandIn } from "../incident/wording.ts";
import { HealError } from "../model/error.ts";
import type { Swap } from "../model/release.ts";
import type { ActionReport } from "../model/report.ts";
import { editRecord } from "../model/state.ts";
import { type Leader, releaseBeside } from "../releases/going-back.ts";
import { claimByHand } from "./by-hand.ts";
import { LOOK, lookAt } from "./look-at.ts";
import { type Observed, Observer } from "./observer.ts";
import { FOLLOW } from "./profiles.ts";
import { Reconciler } from "./reconciler.ts";
import { type Companion, companionsOf, planRollback, type RollbackPlan, refused } from "./rollback-plan.ts";
import type { Run } from "./run.ts";
import type { Work } from "./work.ts";

export interface RollbackRequest {
  service: string;
  to?: string;
  by: string;
  /** How long to wait for another run that has claimed it. */
  waitMs: number;
}

export interface RollbackResult {
  name: string;
  /** `unchanged`: that release ran already. `undone`: it failed, and the original is back. */
  outcome: "done" | "planned" | "unchanged" | "refused" | "undone" | "unfinished";
  /** Where it was to go. */
  release?: string;
  releaseId?: string;
  /** Why it has not gone there. */
  reason?: string;
  /** Whether the service passes its checks now, and what they say. */
  now?: { passes: boolean; reason: string };
  notes?: string[];
  next?: string;
  actions: ActionReport[];
}

/** Takes a service back on a person's word, and then those that go with it. Its own result comes first. */
export async function rollBack(
  run: Run,
  { service, to, by, waitMs }: RollbackRequest,
): Promise<RollbackResult[]> {
  const { releaseStore } = run.ports;
  const look = (name: string): Promise<Observed> =>
    lookAt(name, new Observer(run.ports, run.records, run.signal));
  const first = await look(service);
  const companions = companionsOf(first);
  await claimByHand(
    run,
    [service, ...companions.flatMap(({ name, watched }) => (watched ? [name] : []))],
    waitMs,
  );
  const isHalfSwapped = (releaseStore.swap(service)?.phase ?? "serving") !== "serving";
  if (isHalfSwapped && run.gate) await follow(run, service, () => LOOK);

  const observed = await look(service);
  const { containers } = observed.seen.assessment;
  const before = first.seen.assessment.containers.map(({ id }) => id);
  const isReplaced =
    !isHalfSwapped && containers.some((each) => !isStandIn(each) && !before.includes(each.id));
  const plan: RollbackPlan = isReplaced
    ? refused("a deploy has replaced it meanwhile", `if that release is wrong too: heal rollback ${service}`)
    : await planRollback(observed, to, run);
  const own = await carryOut(run, observed, plan, by);

  const releases = releaseStore.releases(service).map(({ release }) => release);
  const target = releases.find(({ id }) => id === own.releaseId);
  const [container] = containers;
  if (!target || (own.outcome !== "done" && own.outcome !== "planned")) return [own];
  // A stand-in is younger than the release that it runs.
  const running =
    container && !isStandIn(container)
      ? { id: plan.runningId, createdAtMs: container.createdAtMs }
      : undefined;
  const results = [own];
  for (const companion of companions.filter(({ named }) => named || container?.imageId !== target.imageId))
    results.push(await takeAlong(run, companion, { releases, target, running }, by, look));
  return results;
}

async function takeAlong(
  run: Run,
  { name, watched }: Companion,
  leader: Leader,
  by: string,
  look: (name: string) => Promise<Observed>,
): Promise<RollbackResult> {
  if (!watched) return { name, outcome: "refused", reason: "heal does not watch it", actions: [] };
  const observed = await look(name);
  const own = run.ports.releaseStore
    .releases(name)
    .flatMap(({ release, intact }) => (intact ? [release] : []));
  const beside = releaseBeside(leader, own);
  const plan = await planRollback(observed, beside?.id, run);
  const unmatched = refused("none of its known-good releases is from that time", `heal releases ${name}`);
  return carryOut(run, observed, beside || plan.kind === "refused" ? plan : unmatched, by);
}

async function carryOut(
  run: Run,
  { seen, record }: Observed,
  plan: RollbackPlan,
  by: string,
): Promise<RollbackResult> {
  const { name } = seen.subject.service;
  const { releaseStore } = run.ports;
  if (plan.kind === "refused")
    return { name, outcome: "refused", reason: plan.reason, next: plan.cure, actions: [] };
  if (plan.kind === "there") {
    const { release, releaseId } = plan;
    const now = { passes: seen.diagnosis.kind === "healthy", reason: seen.diagnosis.reason };
    const next = `for another release: heal releases ${name}, then: heal rollback ${name} --to ID`;
    return { name, outcome: "unchanged", release, releaseId, now, next, actions: [] };
  }
  const { release, releaseId, notes } = plan.swap;
  if (!run.gate) return { name, outcome: "planned", release, releaseId, notes, actions: [] };

  const earlier = releaseStore.swap(name);
  const verify: Profile = { faults: [], awaitsVerdict: true };
  const goBack: Profile = { ...verify, faults: ["unwanted"], goBack: { to: releaseId, by } };
  // Once the swap has had its try, whatever runs is judged by its checks again.
  const tried = await follow(run, name, (work) => (work?.progress.repairs ? verify : goBack));
  const { actions, repairs } = tried.progress;
  const swap = releaseStore.swap(name);
  const base = { name, release, releaseId, actions };
  if (swap?.phase === "serving" && swap.id !== earlier?.id) {
    await noteChoice(run, swap, earlier ? plan.runningId : undefined);
    const next = nextAfterStandIn(tried.seen?.assessment.containers ?? []);
    return { ...base, outcome: "done", now: verdictOf(tried), notes: swap.notes, next };
  }
  if (swap && swap.phase !== "serving") {
    const reason = actions.findLast(({ outcome }) => outcome !== "done")?.detail ?? tried.report?.reason;
    return { ...base, outcome: "unfinished", reason, next: "to finish or undo it: heal watch" };
  }

  await restoreNotes(run, name, record, earlier);
  const reason = repairs > 0 ? actions.at(-1)?.detail : tried.report?.reason;
  const now = verdictOf(await follow(run, name, () => LOOK));
  const next = now.passes
    ? `heal log ${name}, or choose another from: heal releases ${name}`
    : `heal explain ${name}`;
  return { ...base, outcome: repairs > 0 ? "undone" : "refused", reason, now, next };
}

/** What a person has chosen is not rejected. A stand-in that they have left for an older release is. */
async function noteChoice(
  run: Run,
  { service, releaseId, askedBy }: Swap,
  standInId: string | undefined,
): Promise<void> {
  const ids = run.ports.releaseStore.releases(service).map(({ release }) => release.id);
  const isBehind = standInId && ids.indexOf(releaseId ?? "") > ids.indexOf(standInId);
  await run.records.write(({ state, nowMs }) => {
    const record = editRecord(state, service);
    const { bad = [], warned = {} } = record.releases ?? {};
    const notes = { warned, bad: bad.filter(({ id }) => id !== releaseId) };
    const left = { atMs: nowMs, reason: askedText(askedBy) };
    record.releases = isBehind ? withRejected(notes, { id: standInId, ...left }) : notes;
  });
}

/** What served before serves on. It may be the only release that works, so it must stay one to go back to. */
async function restoreNotes(
  run: Run,
  name: string,
  before: Observed["record"],
  journal: Swap | undefined,
): Promise<void> {
  if (journal) run.ports.releaseStore.saveSwap(journal);
  await run.records.write(({ state }) => {
    editRecord(state, name).releases = before.releases;
  });
}

function verdictOf({ seen, report }: Work): NonNullable<RollbackResult["now"]> {
  return {
    passes: seen?.diagnosis.kind === "healthy",
    reason: seen?.diagnosis.reason ?? report?.reason ?? "",
  };
}

/** Takes one service to its verdict. A proxy in front of it gets what its new address calls for. */
async function follow(run: Run, name: string, profileOf: (work: Work | undefined) => Profile): Promise<Work> {
  const reconciler: Reconciler = new Reconciler(run, {
    profileOf: (each) => (each === name ? profileOf(reconciler.works.get(name)) : FOLLOW),
  });
  await reconciler.begin(({ service }) => service.name === name);
  await reconciler.drain();
  if (reconciler.failure) throw reconciler.failure;
  const work = reconciler.works.get(name);
  if (work) return work;
  throw new HealError(
    "run-overdue",
    `heal was stopped before it was done with ${name}.`,
    `See how it stands: heal status ${name}`,
  );
}
