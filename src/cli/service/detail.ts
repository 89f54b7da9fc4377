import { holdOn, pauseOn } from "../../incident/holds.ts";
import { missingDaemonText } from "../../incident/staleness.ts";
import type { IncidentStatus, ServiceStatus, Status } from "../../incident/status.ts";
import { describeHolder, type Holder } from "../../model/claim.ts";
import type { Policy } from "../../model/policy.ts";
import type { ReleaseStore } from "../../model/release.ts";
import { isWell } from "../../model/report.ts";
import { recordOf, type State } from "../../model/state.ts";
import { type Overview, overviewOf } from "../../releases/overview.ts";
import { claimant } from "../../store/claims.ts";

/** One service as the state has it. */
export interface ServiceDetail extends ServiceStatus {
  ok: boolean;
  incidents: IncidentStatus[];
  hold?: string;
  claimedBy?: string;
  releases: Overview;
  /** Why all this may be out of date. */
  warnings: string[];
  next?: string;
}

export interface DetailSources {
  status: Status;
  state: State;
  policy?: Policy;
  holders: Holder[];
  store: ReleaseStore;
  nowMs: number;
}

export function serviceDetail(name: string, sources: DetailSources): ServiceDetail {
  const { status, state, policy, holders, store, nowMs } = sources;
  const record = recordOf(state, name);
  const unseen = { name, state: "unknown", reason: "no pass has looked at it yet" } as const;
  const service = status.services.find((each) => each.name === name) ?? unseen;
  const incidents = status.incidents.filter((each) => each.service === name);
  const holder = claimant(state, name, { running: () => holders });
  const warnings = [
    status.missingDaemon && missingDaemonText(status.missingDaemon, nowMs),
    status.loops.some((loop) => loop.name === "watch" && loop.quiet) &&
      !status.missingDaemon &&
      "heal's watch loop has gone quiet, so nothing is watched or repaired.",
    !state.troubles.engine?.soundSinceMs && state.troubles.engine?.reason.split("\n")[0],
    ...status.damage,
  ].flatMap((warning) => warning || []);

  const pause = pauseOn(name, state, nowMs);
  const isSound = isWell(service.state);
  const next = [
    warnings.length > 0 && "heal doctor",
    pause && `when you are done: heal resume${pause.service ? ` ${name}` : ""}`,
    service.state === "failing" && record.memory.waitingFor && `heal status ${record.memory.waitingFor}`,
    incidents[0]?.next,
    service.state === "emergency" && record.incident?.next,
    !isSound && `heal explain ${name}`,
  ].find(Boolean);
  return {
    ...service,
    ok: incidents.length === 0 && warnings.length === 0 && service.state !== "failing",
    incidents,
    hold: policy && holdOn(name, policy, state, nowMs),
    claimedBy: holder && describeHolder(holder),
    releases: overviewOf(name, record, store),
    warnings,
    next: next || undefined,
  };
}
