import { shapeOf } from "../incident/condense.ts";
import { HealError, hasCode, messageOf } from "../model/error.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { TroubleKind } from "../model/incident.ts";
import { COMMAND_NAMES, isWell, type LoopName, type LoopReport, type Stop } from "../model/report.ts";
import type { Change, State } from "../model/state.ts";
import { counted, listed } from "../model/text.ts";
import type { Messenger } from "./ports.ts";
import { metBy, notice, raiseTrouble } from "./troubles.ts";
import { remind } from "./upkeep.ts";

const RUNS_KEPT = 9;

/** The short done/next entry of a run, and the figures that `status` shows. */
export function recordRun(change: Change, report: LoopReport, good: boolean, byHand = false): void {
  countRun(change, report.loop, report.stop, good, byHand);
  auditRun(change, report, good);
}

export function auditRun(change: Change, report: LoopReport, good: boolean): void {
  const { services, loop, stop, reason } = report;
  const done = services.flatMap(({ name, actions }) =>
    actions.filter(({ outcome }) => outcome !== "denied").map(({ action }) => `${action} ${name}`),
  );
  const next = services.filter(({ state }) => !isWell(state)).map((each) => `${each.name} (${each.state})`);
  const looked = reason?.replace(/\.$/, "") ?? `checked ${counted(services.length, "service")}`;
  const text = `${stop}. Done: ${listed([looked, ...done])}. Next: ${listed(next) || (good ? "nothing" : "try again")}.`;
  change.audit({ kind: "run", loop, outcome: stop, text });
}

export function countRun(
  { state, nowMs }: Change,
  loop: string,
  stop: Stop,
  good: boolean,
  byHand: boolean,
): void {
  if (COMMAND_NAMES.some((name) => name === loop)) return;
  const earlier = state.loops[loop];
  const scheduled = earlier && !earlier.byHand ? earlier.finishedAtMs : [];
  state.loops[loop] = {
    // A run by hand must not hide a dead timer, nor set a pace that no timer keeps.
    finishedAtMs: byHand && scheduled.length > 0 ? scheduled : [...scheduled, nowMs].slice(-RUNS_KEPT),
    byHand: byHand && scheduled.length === 0,
    stop,
    goodAtMs: good ? nowMs : earlier?.goodAtMs,
    failedSinceGood: good ? 0 : (earlier?.failedSinceGood ?? 0) + 1,
  };
}

/** A run that could not do its work at all. `quietly` is for an outage that a person has announced. */
export function recordFailure(
  messenger: Messenger,
  loop: LoopName,
  error: unknown,
  quietly?: (state: State) => boolean,
): LoopReport {
  const problem =
    error instanceof HealError ? error.problem : `heal met an unexpected error: ${messageOf(error)}`;
  const report: LoopReport = { loop, dryRun: false, stop: "unverified", reason: problem, services: [] };
  messenger.store.change((change) => {
    reportDamage(messenger, change);
    const kind = troubleOf(error);
    const patch = {
      ...metBy(messenger, loop, change.nowMs),
      deliberate: hasCode(error, "engine-stopped") || undefined,
    };
    if (!quietly?.(change.state)) raiseTrouble(messenger, change, kind, failureText(error), patch);
    remind(messenger, change);
    recordRun(change, report, false, messenger.byHand);
  });
  return report;
}

export function failureText(error: unknown): string {
  return error instanceof HealError
    ? `heal cannot watch or repair anything: ${error.problem}\nNext: ${error.cure}`
    : `heal met an unexpected error: ${messageOf(error)}\nNext: heal --dry-run, and report what it prints.`;
}

export function reportDamage(messenger: Messenger, change: Change): void {
  const damage = change.state.damage.splice(0);
  if (damage.length > 0) notice(messenger, change, `${damage.join(" ")}\nNext: heal status`);
}

function troubleOf(error: unknown): TroubleKind {
  // One unexpected error must not swallow the message about another.
  const bug = `bug:${fingerprint(shapeOf(messageOf(error)), 6)}` as const;
  if (!(error instanceof HealError)) return bug;
  if (error.code === "invalid-policy") return "policy";
  if (error.code === "state-full") return "disk";
  if (error.code === "run-overdue") return "overdue";
  return error.code.startsWith("engine-") ? "engine" : bug;
}
