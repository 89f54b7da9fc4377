import type { Action } from "../model/action.ts";
import { SWAP_ID } from "../model/labels.ts";
import { isSwapAction, type Swap } from "../model/release.ts";
import { noteNewRelease } from "./catch-up.ts";
import { type Decision, decide, type Question, type Standing, type Step, withProgress } from "./decision.ts";
import { amend, incidentIn } from "./life-cycle.ts";
import { isAside, isStandIn, isUp, leftoversOf, originalsDue } from "./selection.ts";
import { awaitProxy } from "./step-causes.ts";

/** Takes a swap to its end, whether this run began it or one that died. Nothing, where the swap asks for nothing now. */
export function stepSwap(step: Step): Decision | Question | undefined {
  const { swap, assessment } = step.seen;
  if (!swap) return clearStrays(step);
  if (assessment.diagnosis.kind === "unknown" && assessment.containers.length === 0) return undefined;
  if (swap.phase !== "serving") return finish(step, swap);
  return assessment.containers.some(isStandIn)
    ? (retire(step, swap) ?? clearStrays(step, swap))
    : (clearStrays(step, swap) ?? reclaimOriginal(step, swap));
}

/** Each of these steps is tried once in a run, so that one that keeps failing holds up nothing else. */
export function tryOnce(step: Step, action: Action, reason: string): Decision | undefined {
  const key = `${action.kind} ${"swap" in action ? action.swap.id : reason}`;
  const { tried } = step.progress;
  if (tried.includes(key)) return undefined;
  const intent = { name: action.kind, actions: [action], reason };
  return decide(withProgress(step, { tried: [...tried, key] }), standing(step), { intent });
}

function finish(step: Step, swap: Swap): Decision | Question | undefined {
  const { seen, progress, nowMs } = step;
  const { diagnosis, assessment } = seen;
  if (progress.swapped?.outcome === "failed") return undo(step, swap, `failed (${progress.swapped.detail})`);

  const standIns = assessment.containers.filter(({ labels }) => labels[SWAP_ID] === swap.id);
  const haveRun = standIns.length === swap.slots.length && standIns.every(({ startedAtMs }) => startedAtMs);
  const lacksHooks = swap.phase === "swapping" && swap.hasHooks;
  // `compose up` removes a stand-in that is still being checked, and starts the original or a new release.
  if (swap.phase === "verifying" && standIns.length < swap.slots.length) {
    const isDeploying = diagnosis.kind === "held" && diagnosis.hold === "deploy";
    if (isDeploying && assessment.containers.some((each) => each.status === "created")) return undefined;
    return undo(withTryBack(step, swap, true), swap, "was removed while it was being checked");
  }
  if (swap.phase === "undoing" || !haveRun || lacksHooks)
    return undo(withTryBack(step, swap), swap, "was cut short");

  if (diagnosis.kind === "healthy")
    return tryOnce(step, { kind: "commit-swap", swap: { ...swap, committedAtMs: nowMs } }, diagnosis.reason);
  if (diagnosis.kind !== "failing") {
    // Without a verdict the journal stays, and the next run decides.
    if (progress.verifyFromMs !== undefined) return undefined;
    return decide(withProgress(step, { verifyFromMs: nowMs }), standing(step), {
      againAtMs: nowMs,
      awaited: true,
    });
  }
  // It has no restart policy until it has passed, so an engine restart leaves it down through no fault of its own.
  const resumed =
    diagnosis.interrupted &&
    !swap.hasHooks &&
    tryOnce(step, { kind: "resume-swap", swap }, "the engine restarted while the stand-in was being checked");
  if (diagnosis.interrupted && swap.hasHooks)
    return undo(withTryBack(step, swap, true), swap, "was cut short by an engine restart");
  return (
    resumed || (awaitProxy(step, diagnosis) ?? undo(step, swap, `failed its checks (${diagnosis.reason})`))
  );
}

/** A swap whose run died before the stand-in ran has not had its try, and nor has one that was `interrupted`. */
function withTryBack(step: Step, swap: Swap, interrupted = false): Step {
  const incident = incidentIn(step);
  const last = incident?.attempts.at(-1);
  if (!incident || !last || !isSwapAction(last.action) || (last.outcome && !interrupted)) return step;
  const attempts = incident.attempts.slice(0, -1);
  return amend(step, {
    attempts,
    countFrom: Math.min(incident.countFrom, attempts.length),
    swapOwed: swap.action,
  });
}

function undo(step: Step, swap: Swap, how: string): Decision | undefined {
  const { containers } = step.seen.assessment;
  const isOriginal = (id: string): boolean => swap.slots.some(({ original }) => original?.id === id);
  const newcomer = containers.find((each) => isUp(each) && !isStandIn(each) && !isOriginal(each.id));
  const undone = amend(step, { replaced: undefined });
  // A deploy that came in the middle has the place. Beside a stand-in that runs, it may be only one more replica.
  if (newcomer && !containers.some((each) => isStandIn(each) && isUp(each))) {
    const slots = swap.slots.filter(({ original }) => containers.some(({ id }) => id === original?.id));
    const reason = `a deploy has started ${newcomer.name} during the swap`;
    return tryOnce(undone, { kind: "undo-swap", swap: { ...swap, slots } }, reason);
  }
  const what = swap.action === "rollback" ? "the rollback to" : "the emergency container from";
  const decision = tryOnce(undone, { kind: "undo-swap", swap }, `${what} ${swap.release} ${how}`);
  return decision?.intent && { ...decision, intent: { ...decision.intent, name: "restore" } };
}

function retire(step: Step, swap: Swap): Decision | undefined {
  const { tried } = step.progress;
  const key = `retire ${swap.id}`;
  if (tried.includes(key) || originalsDue(swap, step.seen.assessment.snapshot.listed).length === 0)
    return undefined;
  return decide(withProgress(step, { tried: [...tried, key] }), standing(step), { retire: swap });
}

/** A lost reply may leave a stand-in behind that never ran, and whose swap is over. */
function clearStrays(step: Step, serving?: Swap): Decision | undefined {
  const { subject, assessment } = step.seen;
  const leftovers = leftoversOf(subject.service.selector, assessment.snapshot.listed).filter(
    (each) => isStandIn(each) && each.status === "created" && each.labels[SWAP_ID] !== serving?.id,
  );
  if (leftovers.length === 0) return undefined;
  return tryOnce(step, { kind: "clear-leftovers", leftovers, withJournal: !serving }, "its swap is over");
}

/** Asked to deploy the same release again, Compose removes the stand-in and starts a kept original as it is. */
function reclaimOriginal(step: Step, swap: Swap): Decision | undefined {
  const { inspected } = step.seen.assessment.snapshot;
  const revived = swap.slots.flatMap(({ original, ...slot }) => {
    const container = inspected.get(original?.id ?? "");
    return original &&
      container &&
      isAside(container) &&
      (container.startedAtMs ?? 0) > (swap.committedAtMs ?? 0)
      ? [{ ...slot, original: { ...original, wasUp: false } }]
      : [];
  });
  if (revived.length === 0) return undefined;
  const reason = "a deploy has started the kept original, which gets its name and restart policy back";
  return tryOnce(noteNewRelease(step), { kind: "undo-swap", swap: { ...swap, slots: revived } }, reason);
}

/** What a half-made swap shows is heal's own doing, and says nothing of the service yet. */
function standing({ seen: { swap, diagnosis }, record: { last } }: Step): Standing {
  return swap && swap.phase !== "serving"
    ? { state: "starting", reason: `the ${swap.action} to ${swap.release} is not finished` }
    : { state: last?.state ?? "starting", reason: last?.reason ?? diagnosis.reason };
}
