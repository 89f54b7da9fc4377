import { type Action, type Outcome, targetOf } from "../model/action.ts";
import { isSwapAction } from "../model/release.ts";
import type { ServiceRecord } from "../model/state.ts";
import { countedTries } from "./life-cycle.ts";
import type { Intent, Progress } from "./observation.ts";
import { askPerson } from "./plan.ts";

/** After this many denials in a run, someone else is changing the container. */
const MOST_DENIALS = 3;

/** What a run knows once the first action of an intent has had its outcome. `record` has that outcome in it. */
export function afterAction(
  progress: Progress,
  intent: Intent,
  outcome: Outcome,
  record: ServiceRecord,
  nowMs: number,
): Progress {
  const next = { ...progress, wait: undefined };
  if (intent.failing) return afterRepair(next, intent, outcome, record, nowMs);
  if (outcome.outcome === "denied") return next;
  const { kind } = intent.actions[0] as Action;
  const verifying =
    kind === "undo-swap" || kind === "resume-swap"
      ? { ...next, verifyFromMs: nowMs, swapped: undefined }
      : next;
  return intent.name === "restore" ? afterUndo(verifying, intent.reason, outcome, record, nowMs) : verifying;
}

function afterRepair(
  progress: Progress,
  intent: Intent,
  outcome: Outcome,
  record: ServiceRecord,
  nowMs: number,
): Progress {
  const { name, failing, paid } = intent;
  const [action, ...rest] = intent.actions;
  const container = action && targetOf(action)?.name;
  const actions = [
    ...progress.actions,
    { action: name, outcome: outcome.outcome, container, detail: outcome.detail },
  ];
  if (outcome.outcome === "denied") {
    const denials = progress.denials + 1;
    const stop =
      denials >= MOST_DENIALS ? askPerson(`every repair was denied: ${outcome.detail}`) : undefined;
    return { ...progress, actions, denials, stop };
  }
  const ids = rest.flatMap((each) => ("container" in each && each.container ? [each.container.id] : []));
  const goesOn = failing && ids.length > 0 && !outcome.uncertain && !outcome.needsPerson;
  const isSwap = action?.kind === "swap";
  return {
    ...progress,
    actions,
    repairs: progress.repairs + (paid && progress.repairs > 0 ? 0 : 1),
    repairedFor: progress.repairedFor ?? failing?.reason,
    cured: false,
    journalledAtMs: record.unfinished?.atMs,
    verifyFromMs: outcome.outcome === "done" || outcome.uncertain ? nowMs : progress.verifyFromMs,
    remaining: goesOn ? { name, ids, failing } : undefined,
    swapped: isSwap ? outcome : progress.swapped,
    // A swap that fails is undone first, and the undoing then says why heal stops.
    stop: outcome.needsPerson && !isSwap ? { ...askPerson(outcome.detail), final: true } : undefined,
    untold: isSwap ? undefined : progress.untold,
  };
}

function afterUndo(
  progress: Progress,
  what: string,
  outcome: Outcome,
  record: ServiceRecord,
  nowMs: number,
): Progress {
  const undoFailed = outcome.outcome !== "done";
  const detail = undoFailed
    ? `${what}, and undoing it failed: ${outcome.detail.replace(/\.$/, "")}`
    : `${what}, and ${outcome.detail}`;
  // A swap that was cut short, or that a reset has forgotten, leaves the ladder open.
  const hadItsTry = countedTries(record, undefined, nowMs).some(({ action }) => isSwapAction(action));
  return {
    ...progress,
    actions: [...progress.actions, { action: "restore", outcome: outcome.outcome, detail }],
    undoFailed,
    // After a lost reply the next run goes on undoing, and only then is it over.
    stop: hadItsTry || undoFailed ? { ...askPerson(detail), final: !outcome.uncertain } : undefined,
    untold: undoFailed && record.incident?.told ? undefined : detail,
  };
}
