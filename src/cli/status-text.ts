import { ackText } from "../incident/operator.ts";
import { missingDaemonText, NEXT_WITHOUT_DAEMON } from "../incident/staleness.ts";
import type { IncidentStatus, LoopStatus, ServiceStatus, Status } from "../incident/status.ts";
import { triedText } from "../incident/wording.ts";
import { STATES_GRAVEST_FIRST } from "../model/report.ts";
import { counted, listed, oneLine } from "../model/text.ts";
import { formatInstant, formatSpan } from "../model/time.ts";
import type { Overview } from "../releases/overview.ts";
import { colors, paintState, table } from "./output.ts";

const MOST_SERVICES = 10;
const MOST_INCIDENTS = 3;
const MOST_NOTES = 3;
const MOST_TARGETS = 2;

/** One screen, however large the host: the worst is named and the rest is counted. */
export function statusLines(
  status: Status,
  releases: Map<string, Overview>,
  lock: string | undefined,
  nowMs: number,
): string[] {
  const { incidents, pauses, loops, undelivered, brokenChannels, damage } = status;
  const hidden = incidents.length - MOST_INCIDENTS;
  const paused = pauses.map(
    ({ service, untilMs }) => `${service ?? "the host"} until ${formatInstant(untilMs)}`,
  );
  const gone = status.missingDaemon && missingDaemonText(status.missingDaemon, nowMs);
  return [
    ...(gone ? [colors.red(gone), `Next: ${NEXT_WITHOUT_DAEMON}`, ""] : []),
    ...serviceLines(status.services),
    "",
    incidents.length === 0
      ? "No open incident."
      : colors.red(`${counted(incidents.length, "open incident")}:`),
    ...incidents.slice(0, MOST_INCIDENTS).flatMap((incident) => incidentLines(incident, nowMs)),
    ...(hidden > 0 ? [`  and ${hidden} more (heal status --json)`] : []),
    ...status.notes.slice(0, MOST_NOTES).map((note) => oneLine(`Host: ${note}`, 160)),
    ...targetLines(releases),
    ...(paused.length > 0 ? [`Paused: ${listed(paused, 3)}.`] : []),
    ...(loops.length === 0 ? ["No loop has run yet."] : loops.map((loop) => loopLine(loop, nowMs))),
    ...(lock ? [`Running now: ${lock}.`] : []),
    ...(undelivered > 0 ? [colors.yellow(`${counted(undelivered, "message")} not delivered yet.`)] : []),
    ...brokenChannels.map(({ name, failure: { reason, permanent, atMs } }) =>
      colors.yellow(
        `${name} ${permanent ? "refused a message for good" : "failed"} ${formatSpan(nowMs - atMs)} ago: ${reason}`,
      ),
    ),
    ...(damage.length > 0 ? [colors.red(damage.join(" "))] : []),
  ];
}

function serviceLines(services: ServiceStatus[]): string[] {
  if (services.length === 0) return ["No service is known yet."];
  const sorted = services.toSorted(
    (a, b) => STATES_GRAVEST_FIRST.indexOf(a.state) - STATES_GRAVEST_FIRST.indexOf(b.state),
  );
  const rest = sorted.slice(MOST_SERVICES);
  const counts = [...new Set(rest.map(({ state }) => state))].map(
    (state) => `${rest.filter((each) => each.state === state).length} ${state}`,
  );
  const rows = sorted
    .slice(0, MOST_SERVICES)
    .map(({ name, state, reason, budget }) => [
      name,
      paintState(state),
      budget ? `${budget.left}/${budget.perHour}` : "",
      oneLine(reason, 90),
    ]);
  return [
    ...table([["SERVICE", "STATE", "BUDGET", "REASON"].map(colors.dim), ...rows]),
    ...(rest.length > 0 ? [`and ${rest.length} more: ${counts.join(", ")}`] : []),
  ];
}

function incidentLines(
  { service, reason, openedAtMs, attempts, stopped, affected, ack }: IncidentStatus,
  nowMs: number,
): string[] {
  const details = [
    ackText({ ack }, nowMs),
    attempts.length > 0 && `tried ${triedText(attempts)}`,
    stopped && `stopped because ${stopped}`,
    affected.length > 0 && `waiting for it: ${listed(affected, 4)}`,
  ].filter(Boolean);
  return [
    `  ${service ?? "heal"}, for ${formatSpan(nowMs - openedAtMs)}: ${oneLine(reason, 150)}`,
    ...(details.length > 0 ? [`    ${oneLine(details.join("; "), 200)}`] : []),
  ];
}

function targetLines(releases: Map<string, Overview>): string[] {
  const lines = [...releases].flatMap(([name, overview]) =>
    overview.releases.length > 0
      ? [oneLine(`Rollback target of ${name}: ${targetText(overview)}.`, 160)]
      : [],
  );
  const hidden = lines.length - MOST_TARGETS;
  return hidden > 1 ? [...lines.slice(0, MOST_TARGETS), `  and ${hidden} more (heal releases)`] : lines;
}

export function targetText({ releases, target, standIn, barredBySchema }: Overview): string {
  if (target) return target.image;
  if (standIn) return `${standIn}, which stands in now`;
  const running = releases.find((each) => each.running && each.standing === "known-good");
  const none = barredBySchema
    ? "none with today's heal.schema"
    : running
      ? "none earlier"
      : "none is known-good";
  return running ? `${none}; a failed deploy goes back to ${running.image}` : none;
}

function loopLine(
  { name, finishedAtMs = 0, stop, failedSinceGood, quiet }: LoopStatus,
  nowMs: number,
): string {
  const failed =
    failedSinceGood > 0 ? `; ${counted(failedSinceGood, "failed run")} since the last good one` : "";
  const cure = quiet ? ` Next: heal doctor, or, if it is meant to be off: heal reset --loop ${name}` : "";
  const line = `${name}: ${quiet ? "HAS GONE QUIET, " : ""}last finished ${formatSpan(nowMs - finishedAtMs)} ago (${stop})${failed}.${cure}`;
  return quiet || failed ? colors.red(line) : line;
}
