import { holdOn } from "../incident/holds.ts";
import type { LoopReport } from "../model/report.ts";
import type { Change } from "../model/state.ts";
import type { Ports } from "./ports.ts";
import type { LoopResult, Run } from "./run.ts";
import { auditRun, recordFailure, recordRun, reportDamage } from "./run-record.ts";
import { blockedText } from "./takeover.ts";
import { clearOwnTrouble, clearTrouble, notice, trackTrouble } from "./troubles.ts";
import { noticeQuietLoops, remind } from "./upkeep.ts";

/** Writes down how a run ended, and what that says of heal's own health. `last` goes into the same write. */
export function conclude(
  run: Run,
  beganMs: number,
  { failure, partial, last, reachedEngine, ...result }: LoopResult,
): LoopReport {
  const { loop, ports, records, claims } = run;
  const { store, policy, clock, directory } = ports;
  const dryRun = !run.gate;
  if (failure) {
    store.change(({ state }) => records.flush(state));
    const report = recordFailure(
      ports,
      loop,
      failure,
      (state) => !!holdOn(undefined, policy, state, clock.nowMs()),
    );
    const stop = failure.code === "run-overdue" && result.services.length > 0 ? "budget-spent" : "unverified";
    return { ...report, dryRun, stop, services: result.services, reason: failure.message };
  }

  const report = { loop, dryRun, ...result };
  const full = ports.fullDisk();
  const callsOffAlarm = !dryRun && !partial && !full && directory.alarmed;
  const others = ports.leases.running().filter((holder) => !claims?.isOwn(holder));
  store.change((change) => {
    records.flush(change.state);
    if (partial) {
      if (result.services.some(({ actions }) => actions.length > 0)) auditRun(change, report, true);
      return;
    }
    last?.(change);
    reportDamage(ports, change);
    reportIgnoredRules(ports, change);
    if (callsOffAlarm) ports.notifier.callOffStateAlarm(change);
    const stuck = others.find(({ overdue }) => overdue);
    trackTrouble(ports, change, "lock", stuck && blockedText(stuck));
    if (!others.some((holder) => holder.loop === "post-deploy")) clearTrouble(ports, change, "deploy");
    for (const kind of Object.keys(change.state.troubles))
      if (kind === "overdue" || kind.startsWith("bug")) clearOwnTrouble(ports, change, kind, loop);
    if (reachedEngine !== false) clearTrouble(ports, change, "engine");
    if (!ports.policyIsStale) clearOwnTrouble(ports, change, "policy", loop);
    const text = `The disk of ${full} is full. heal has released its reserve, and makes repairs for as long as that lasts.\nNext: df -h ${full}`;
    trackTrouble(ports, change, "disk", full && text);
    noticeQuietLoops(
      ports,
      change,
      loop,
      beganMs,
      others.map((holder) => holder.loop),
    );
    remind(ports, change);
    recordRun(change, report, true, ports.byHand);
  });
  if (callsOffAlarm) directory.resetAlarm();
  return report;
}

/** Says at every run, and to a person once, which rules are not followed. */
function reportIgnoredRules(ports: Ports, change: Change): void {
  const { state } = change;
  const ignored = ports.rulebook
    .all(state)
    .flatMap(({ file, problem }) => (problem ? [`The rule ${file} is ignored: ${problem}.`] : []));
  for (const text of ignored) {
    ports.log.warn(text);
    if (!state.ignoredRules.includes(text))
      notice(ports, change, `${text}\nNext: restore or remove that file; heal rules list`);
  }
  state.ignoredRules = ignored;
}
