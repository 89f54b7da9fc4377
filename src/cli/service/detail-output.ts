import { ackText } from "../../incident/operator.ts";
import type { IncidentStatus } from "../../incident/status.ts";
import { triedText } from "../../incident/wording.ts";
import type { IncidentState } from "../../model/incident.ts";
import { counted, listed, oneLine } from "../../model/text.ts";
import { formatSpan, SECOND } from "../../model/time.ts";
import { colors, isoOf, labelled, paintState } from "../output.ts";
import { incidentJson, releaseJson } from "../status-json.ts";
import { targetText } from "../status-text.ts";
import type { ServiceDetail } from "./detail.ts";

const INCIDENT_STATES: Record<IncidentState, string> = {
  open: "not cured yet",
  waiting: "heal waits",
  acting: "a repair has begun",
  verifying: "heal checks whether it is over",
  fallback: "a known-good release stands in",
  escalated: "it needs a person",
};

export function serviceLines(detail: ServiceDetail, nowMs: number): string[] {
  const { name, state, seenAtMs, budget, incidents, hold, claimedBy, releases, warnings, next } = detail;
  const age = seenAtMs ? ` (seen ${formatSpan(Math.max(SECOND, nowMs - seenAtMs))} ago)` : "";
  // Why heal stopped has a line of its own.
  const stopped = incidents[0]?.stopped;
  const reason = stopped ? detail.reason.replace(`; stopped because ${stopped}`, "") : detail.reason;
  return [
    ...warnings.map((warning) => colors.red(warning)),
    `${colors.bold(name)}: ${paintState(state)}${age}`,
    oneLine(reason, 400),
    ...incidents.flatMap((incident) => incidentLines(incident, reason, nowMs)),
    ...labelled([
      ["Hold", hold && !reason.includes(hold) && hold],
      ["At work on it", claimedBy],
      ["Budget", budget && `${budget.left} of ${counted(budget.perHour, "repair")} left this hour`],
      ["Stand-in", releases.standIn],
      ["Rollback target", !releases.standIn && releases.releases.length > 0 && targetText(releases)],
      ["Next", next],
    ]),
  ];
}

function incidentLines(incident: IncidentStatus, shown: string, nowMs: number): string[] {
  const { state, reason, openedAtMs, attempts, stopped, affected } = incident;
  return labelled([
    ["Incident", `open for ${formatSpan(Math.max(SECOND, nowMs - openedAtMs))}; ${INCIDENT_STATES[state]}`],
    ["Last failure", !shown.includes(reason) && oneLine(reason, 300)],
    ["Tried", oneLine(triedText(attempts), 300) || "nothing"],
    ["Stopped because", stopped && oneLine(stopped, 450)],
    ["Also affected", listed(affected)],
    ["Acknowledged", ackText(incident, nowMs)],
  ]);
}

export function serviceJson(detail: ServiceDetail): object {
  const { ok, name, state, reason, seenAtMs, budget, incidents, hold, claimedBy, releases, warnings, next } =
    detail;
  return {
    ...{ ok, name, state, reason },
    seen_at: isoOf(seenAtMs),
    repairs_left: budget?.left ?? null,
    incidents: incidents.map(incidentJson),
    hold: hold ?? null,
    claimed_by: claimedBy ?? null,
    stand_in: releases.standIn ?? null,
    rollback_target: releaseJson(releases.target),
    warnings,
    next: next ?? null,
  };
}
