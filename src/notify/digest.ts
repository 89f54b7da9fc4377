import type { Episode, Expiry } from "../incident/digest.ts";
import { missingDaemonText } from "../incident/staleness.ts";
import type { Status } from "../incident/status.ts";
import { availabilityText, periodsSince, uptimeOf } from "../incident/uptime.ts";
import { type Period, totalsOf } from "../model/history.ts";
import { isWell } from "../model/report.ts";
import type { RuleEntry } from "../model/rule.ts";
import { counted, listed, oneLine } from "../model/text.ts";
import { formatInstant, formatSpan, MINUTE } from "../model/time.ts";

export interface Digest {
  spanMs: number;
  nowMs: number;
  episodes: Episode[];
  history: Map<string, Period[]>;
  status: Status;
  expiring: Expiry[];
  /** Rules that await a person, and patterns across incidents. */
  rules: RuleEntry[];
  patterns: string[];
}

const MOST_LINES = 8;
const SHORTEST_BREAK_MS = 5 * MINUTE;

/** What broke, what was healed, what is waiting, and which permissions expire soon. */
export function digestText({
  spanMs,
  nowMs,
  episodes,
  history,
  status,
  expiring,
  rules,
  patterns,
}: Digest): string {
  const closed = episodes.filter(({ closedAtMs }) => closedAtMs);
  const healed = closed.filter((each) => each.healed);
  const recovered = closed.filter((each) => !each.healed && !each.escalated);
  const fine = status.services.filter(({ state }) => isWell(state));
  const headline = `In the last ${formatSpan(spanMs)}: ${counted(episodes.length, "incident")}, ${healed.length} healed by heal alone. ${fine.length} of ${counted(status.services.length, "service")} healthy now.`;
  return [
    headline,
    ...section("Waiting for a person", waitingLines(status, nowMs)),
    ...section("Outages", outageLines(history, nowMs - spanMs, nowMs)),
    ...section("Healed", healed.map(episodeLine)),
    ...section("Over, and not by heal's repairs", recovered.map(episodeLine)),
    ...section("Resolved after an escalation", closed.filter(({ escalated }) => escalated).map(episodeLine)),
    ...section(
      "Held or degraded",
      status.services
        .filter(({ state }) => ["held", "degraded", "emergency"].includes(state))
        .map(({ name, reason }) => `${name}: ${reason}`),
    ),
    ...section("Patterns", patterns),
    ...section(
      "Rules awaiting review",
      rules.map(({ id, state, remark, summary }) => `${id} (${state}): ${remark ?? summary}`),
    ),
    ...section("On the host", status.notes),
    ...section(
      "Permissions",
      expiring.map(
        ({ service, action, untilMs }) =>
          `${service}: ${action} ${untilMs < nowMs ? "expired" : "expires"} at ${formatInstant(untilMs)}`,
      ),
    ),
  ].join("\n");
}

/** The service that was down longest comes first. */
function outageLines(history: Map<string, Period[]>, sinceMs: number, nowMs: number): string[] {
  const services = [...history].map(([name, periods]) => ({
    name,
    periods,
    ...uptimeOf(periods, sinceMs, nowMs),
  }));
  const unwatchedMs = services.length > 0 ? Math.min(...services.map(({ unknownMs }) => unknownMs)) : 0;
  const lines = services
    .filter(({ outages }) => outages > 0)
    .sort((a, b) => b.downMs - a.downMs)
    .map(({ name, periods, availability, outages, downMs }) => {
      const [longest] = periodsSince(periods, "down", sinceMs).sort(
        (a, b) => totalsOf(b).downMs - totalsOf(a).downMs,
      );
      return `${name}: ${availabilityText(availability)} available, down for ${formatSpan(downMs)} in ${counted(outages, "outage")}${outages > 1 ? ", the longest" : ""}: ${longest?.cause}`;
    });
  return unwatchedMs < SHORTEST_BREAK_MS
    ? lines
    : [`unknown for ${formatSpan(unwatchedMs)}, in which heal did not watch`, ...lines];
}

function waitingLines({ incidents, loops, brokenChannels, missingDaemon }: Status, nowMs: number): string[] {
  return [
    ...(missingDaemon ? [missingDaemonText(missingDaemon, nowMs)] : []),
    ...incidents.map(
      ({ service, reason, openedAtMs }) =>
        `${service ?? "heal"}, for ${formatSpan(nowMs - openedAtMs)}: ${reason}`,
    ),
    ...loops.filter(({ quiet }) => quiet).map(({ name }) => `the ${name} loop has gone quiet`),
    ...(loops.length === 0 ? ["no loop has run yet"] : []),
    ...brokenChannels.map(({ name, failure }) => `${name} fails: ${failure.reason}`),
  ];
}

function episodeLine({ service, reason, openedAtMs, closedAtMs = 0, outage, actions }: Episode): string {
  const fromMs = outage?.fromMs ?? openedAtMs;
  const when = fromMs
    ? `, ${formatInstant(fromMs).slice(5, 16)} UTC for ${formatSpan(outage?.downMs ?? closedAtMs - fromMs)}`
    : "";
  return `${service ?? "heal"}${when}${actions.length > 0 ? ` (${listed([...new Set(actions)])})` : ""}: ${reason}`;
}

function section(title: string, lines: string[]): string[] {
  if (lines.length === 0) return [];
  const more = lines.length > MOST_LINES ? [`- and ${lines.length - MOST_LINES} more`] : [];
  return ["", `${title}:`, ...lines.slice(0, MOST_LINES).map((line) => `- ${oneLine(line, 220)}`), ...more];
}
