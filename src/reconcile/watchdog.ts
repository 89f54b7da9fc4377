import { withinHour } from "../incident/budget.ts";
import { holdOn } from "../incident/holds.ts";
import { overallStop, type ServiceReport } from "../model/report.ts";
import type { Change, State } from "../model/state.ts";
import { incidentsOf } from "../model/state.ts";
import { listed } from "../model/text.ts";
import type { Case } from "./case.ts";
import type { Run } from "./host.ts";
import { closeIncident } from "./incidents.ts";
import { saveLastLooks } from "./last-look.ts";
import type { LoopResult } from "./run.ts";
import { Triage } from "./triage.ts";
import { trackTrouble } from "./troubles.ts";
import { type Scope, Ward } from "./ward.ts";

/** How the daemon shares the services out among passes that overlap. */
export interface DaemonPass {
  /** It covers every service that no other pass has in hand. */
  whole: boolean;
  scope: Scope;
  admitted(patients: Case[]): void;
  /** Saves one service's result as soon as it has one. */
  save(patient: Case, report: ServiceReport): Promise<void>;
}

/** One pass: is everything running and answering? */
export async function watch(run: Run, daemon?: DaemonPass): Promise<LoopResult> {
  const ward = await Ward.admit(run, daemon?.scope, daemon?.whole);
  daemon?.admitted(ward.patients);
  const services = await new Triage(ward).treatAll(daemon?.save);
  const { failure, watched } = ward;
  if (daemon && !daemon.whole) return { services, failure, partial: true, stop: overallStop(services) };

  const reason = watched.size === 0 ? nothingToWatch(run) : undefined;
  run.store.change((change) => {
    if (!daemon) saveLastLooks(change, ward.patients, services);
    if (failure || run.signal.aborted || holdOn(undefined, run.policy, change.state, change.nowMs)) return;
    forgetUnwatched(run, change, watched, ward.admittedAtMs);
    trackTrouble(run, change, "nothing", reason);
    trackTrouble(run, change, "observe", blindSpots(change.state, watched));
  });
  return {
    services,
    failure,
    reason,
    whole: !reason && !run.signal.aborted,
    stop: reason ? "unverified" : overallStop(services),
  };
}

function nothingToWatch({ policy }: Run): string {
  const why = policy.labelled
    ? `no ${policy.autoheal?.onlyRunning ? "running " : ""}container is labelled heal=true`
    : `${policy.file} names no service`;
  return `There is nothing to watch: ${why}.\nNext: heal init`;
}

function blindSpots(state: State, watched: Set<string>): string | undefined {
  const unknown = [...state.services].filter(
    ([name, { last }]) => watched.has(name) && last?.state === "unknown",
  );
  const cause = unknown[0]?.[1].last?.reason.replace(/^cannot observe: /, "");
  return (
    cause &&
    `heal cannot observe ${listed(unknown.map(([name]) => name))}, and so repairs nothing there: ${cause}\nNext: heal --dry-run`
  );
}

/** Another policy may share this state, so only this one's services are dropped, and never with budget spent. */
function forgetUnwatched(run: Run, change: Change, watched: Set<string>, admittedAtMs: number): void {
  for (const [name, record] of change.state.services) {
    const isNewer = Math.max(record.last?.atMs ?? 0, record.incident?.openedAtMs ?? 0) > admittedAtMs;
    if (watched.has(name) || isNewer || (record.last && record.last.policyFile !== run.policy.file)) continue;
    for (const incident of incidentsOf(record)) incident.handled = true;
    for (const finding of [undefined, ...Object.keys(record.findings ?? {})]) {
      closeIncident(run, change, name, `${name} is no longer watched, so its incident is closed.`, finding);
    }
    record.last = undefined;
    if (withinHour(record.repairsAtMs, change.nowMs).length === 0) change.state.services.delete(name);
  }
}
