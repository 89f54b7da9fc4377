import { overallStop, type ServiceReport } from "../model/report.ts";
import type { Change } from "../model/state.ts";
import { listed } from "../model/text.ts";
import { withinHour } from "../policy/budget.ts";
import { holdOn } from "../policy/holds.ts";
import type { Run } from "./host.ts";
import { closeIncident } from "./incidents.ts";
import type { Findings } from "./run.ts";
import { saveFindings, Triage } from "./triage.ts";
import { trackTrouble } from "./troubles.ts";
import { Ward } from "./ward.ts";

/** One pass: is everything running and answering? */
export async function watch(run: Run): Promise<Findings> {
  const { policy } = run;
  const ward = await Ward.admit(run);
  const services = await new Triage(ward).treatAll();
  const { failure } = ward;
  const reason = services.length === 0 ? nothingToWatch(run) : undefined;

  run.ledger.change((change) => {
    saveFindings(change, ward, services);
    if (failure || holdOn(undefined, policy, change.state, change.nowMs)) return;
    forgetUnwatched(run, change, services);
    trackTrouble(run, change, "nothing", reason);
    trackTrouble(run, change, "observe", blindSpots(services));
  });
  return { services, failure, reason, stop: reason ? "unverified" : overallStop(services) };
}

function nothingToWatch({ policy }: Run): string {
  const why = policy.labelled ? "no container is labelled heal=true" : `${policy.file} names no service`;
  return `There is nothing to watch: ${why}.\nNext: heal init`;
}

function blindSpots(services: ServiceReport[]): string | undefined {
  const unknown = services.filter(({ state }) => state === "unknown");
  if (!unknown[0]) return undefined;
  const names = listed(unknown.map(({ name }) => name));
  return `heal cannot observe ${names}, and so repairs nothing there: ${unknown[0].reason.replace(/^cannot observe: /, "")}\nNext: heal --dry-run`;
}

/** Another policy may share this state, so only this one's services are dropped, and never with budget spent. */
function forgetUnwatched(run: Run, change: Change, services: ServiceReport[]): void {
  const watched = new Set(services.map(({ name }) => name));
  for (const [name, record] of change.state.services) {
    if (watched.has(name) || (record.last && record.last.policyFile !== run.policy.file)) continue;
    closeIncident(run, change, name, `${name} is no longer watched, so its incident is closed.`);
    record.last = undefined;
    if (withinHour(record.repairsAtMs, change.nowMs).length === 0) change.state.services.delete(name);
  }
}
