import { holdOn } from "../incident/holds.ts";
import type { LoopReport } from "../model/report.ts";
import { reportIgnoredRules } from "./experience.ts";
import type { Run } from "./host.ts";
import type { LoopResult } from "./run.ts";
import { auditRun, recordFailure, recordRun, reportDamage } from "./run-record.ts";
import { clearOwnTrouble, clearTrouble, trackTrouble } from "./troubles.ts";
import { noticeQuietLoops, remind } from "./upkeep.ts";

/** Writes down how a run ended, and what that says of heal's own health. */
export function conclude(run: Run, beganMs: number, { failure, partial, ...result }: LoopResult): LoopReport {
  const { loop, store, policy, clock, dryRun } = run;
  if (failure) {
    const report = recordFailure(
      run,
      loop,
      failure,
      (state) => !!holdOn(undefined, policy, state, clock.nowMs()),
    );
    const stop = failure.code === "run-overdue" && result.services.length > 0 ? "budget-spent" : "unverified";
    return { ...report, dryRun, stop, services: result.services, reason: failure.message };
  }
  const report = { loop, dryRun, ...result };
  if (partial) {
    if (result.services.some(({ actions }) => actions.length > 0))
      store.change((change) => auditRun(change, report, true));
    return report;
  }
  const full = run.fullDisk();
  const callsOffAlarm = !dryRun && !full && run.directory.alarmed;
  store.change((change) => {
    reportDamage(run, change);
    reportIgnoredRules(run, change);
    if (callsOffAlarm) run.notifier.callOffStateAlarm(change);
    for (const kind of ["lock", "deploy"] as const) clearTrouble(run, change, kind);
    for (const kind of ["overdue", "bug"] as const) clearOwnTrouble(run, change, kind, loop);
    if (loop !== "learn") clearTrouble(run, change, "engine");
    if (!run.policyIsStale) clearOwnTrouble(run, change, "policy", loop);
    trackTrouble(
      run,
      change,
      "disk",
      full &&
        `The disk of ${full} is full. heal has released its reserve, so repairs go on for now.\nNext: df -h ${full}`,
    );
    noticeQuietLoops(run, change, loop, beganMs);
    remind(run, change);
    recordRun(change, report, true, run.byHand);
  });
  if (callsOffAlarm) run.directory.resetAlarm();
  return report;
}
