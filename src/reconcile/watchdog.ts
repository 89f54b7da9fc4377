import { withinHour } from "../incident/budget.ts";
import { holdOn } from "../incident/holds.ts";
import { describeHolder } from "../model/claim.ts";
import { overallStop } from "../model/report.ts";
import { type Change, editRecord } from "../model/state.ts";
import { listed } from "../model/text.ts";
import type { Ports } from "./ports.ts";
import { WATCH } from "./profiles.ts";
import { Reconciler } from "./reconciler.ts";
import { closeUnwatched } from "./records.ts";
import type { Loop, LoopResult, Run } from "./run.ts";
import { trackTrouble } from "./troubles.ts";

/** One pass: is everything running and answering? */
export const WATCHDOG: Loop = {
  name: "watch",
  async body(run): Promise<LoopResult> {
    const reconciler = new Reconciler(run, { profileOf: () => WATCH, measures: true });
    const beganMs = run.ports.clock.nowMs();
    const names = await reconciler.begin();
    await reconciler.drain();
    return wholePass(run, reconciler, names, beganMs);
  },
};

/** The result of a pass that has given these services their verdicts. */
export function wholePass(
  { ports, signal }: Run,
  reconciler: Reconciler,
  names: string[],
  beganMs: number,
): LoopResult {
  const { failure, works, observer } = reconciler;
  const watched = new Set([...names, ...observer.roster.watched.map(({ service }) => service.name)]);
  const services = names.map((name) => reconciler.reportOf(name));
  const nothing = watched.size === 0 ? nothingToWatch(ports) : undefined;
  const last = (change: Change): void => {
    if (holdOn(undefined, ports.policy, change.state, change.nowMs)) return;
    forgetUnwatched(ports, change, watched, beganMs);
    trackTrouble(ports, change, "nothing", nothing);
    trackUnobserved(ports, change, watched);
  };
  const result = { services, failure, last, whole: !nothing && !signal.aborted };
  const holders = names.map((name) => works.get(name)?.claimedBy);
  if (holders[0] && holders.every(Boolean))
    return {
      ...result,
      stop: "skipped",
      reason: `every service is claimed by ${describeHolder(holders[0])}`,
    };
  return { ...result, reason: nothing, stop: nothing ? "unverified" : overallStop(services) };
}

function nothingToWatch({ policy }: Ports): string {
  const { labelled, file, autoheal, optInLabel = "heal" } = policy;
  const unchosen =
    optInLabel === "all"
      ? "no running container has a healthcheck"
      : `no ${autoheal?.onlyRunning ? "running " : ""}container is labelled ${optInLabel}=true`;
  const why = labelled ? unchosen : `${file} names no service`;
  return `There is nothing to watch: ${why}.\nNext: heal init`;
}

function trackUnobserved(ports: Ports, change: Change, watched: Set<string>): void {
  const { services, troubles } = change.state;
  const isTold = (name: string): number => Number(!!troubles.observe?.about?.includes(name));
  // The cause is that of the first, so what is news goes in front.
  const names = [...watched]
    .filter((name) => services.get(name)?.last?.state === "unknown")
    .sort((a, b) => isTold(a) - isTold(b));
  const cause = services.get(names[0] ?? "")?.last?.reason.replace(/^cannot observe: /, "");
  const text =
    cause &&
    `heal cannot observe ${listed(names)}, and so repairs nothing there: ${cause}\nNext: heal --dry-run`;
  trackTrouble(ports, change, "observe", text, names);
}

/** Another policy may share this state, so only this one's services are dropped, and never with budget spent. */
function forgetUnwatched(ports: Ports, change: Change, watched: Set<string>, beganMs: number): void {
  const { state, nowMs } = change;
  for (const [name, { last, incident, findings = {}, repairsAtMs }] of state.services) {
    const isNewer = Math.max(last?.atMs ?? 0, incident?.openedAtMs ?? 0) > beganMs;
    if (watched.has(name) || isNewer || (last && last.policyFile !== ports.policy.file)) continue;
    for (const key of [undefined, ...Object.keys(findings)])
      closeUnwatched(ports, change, name, key, `${name} is no longer watched, so its incident is closed.`);
    if (last) editRecord(state, name).last = undefined;
    if (withinHour(repairsAtMs, nowMs).length === 0) state.services.delete(name);
  }
}
