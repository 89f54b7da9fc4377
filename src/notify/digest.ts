import type { Episode, Expiry } from "../incident/digest.ts";
import type { Status } from "../incident/status.ts";
import type { RuleEntry } from "../model/rule.ts";
import { counted, listed, oneLine } from "../model/text.ts";
import { formatInstant, formatSpan } from "../model/time.ts";

export interface Digest {
  spanMs: number;
  nowMs: number;
  episodes: Episode[];
  status: Status;
  expiring: Expiry[];
  /** Rules that await a person, and patterns across incidents. */
  rules: RuleEntry[];
  patterns: string[];
}

const MOST_LINES = 8;

/** What broke, what was healed, what is waiting, and which permissions expire soon. */
export function digestText({ spanMs, nowMs, episodes, status, expiring, rules, patterns }: Digest): string {
  const closed = episodes.filter(({ closedAtMs }) => closedAtMs);
  const healed = closed.filter(({ escalated }) => !escalated);
  const fine = status.services.filter(({ state }) => state === "healthy" || state === "healed");
  const headline = `In the last ${formatSpan(spanMs)}: ${counted(episodes.length, "incident")}, ${healed.length} healed by heal alone. ${fine.length} of ${counted(status.services.length, "service")} healthy now.`;
  return [
    headline,
    ...section("Waiting for a person", waitingLines(status, nowMs)),
    ...section("Healed", healed.map(episodeLine)),
    ...section("Resolved after an escalation", closed.filter(({ escalated }) => escalated).map(episodeLine)),
    ...section(
      "Held or degraded",
      status.services
        .filter(({ state }) => state === "held" || state === "degraded")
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

function waitingLines({ incidents, loops, brokenChannels }: Status, nowMs: number): string[] {
  return [
    ...incidents.map(
      ({ service, reason, openedAtMs }) =>
        `${service ?? "heal"}, for ${formatSpan(nowMs - openedAtMs)}: ${reason}`,
    ),
    ...loops.filter(({ quiet }) => quiet).map(({ name }) => `the ${name} loop has gone quiet`),
    ...(loops.length === 0 ? ["no loop has run yet"] : []),
    ...brokenChannels.map(({ name, failure }) => `${name} fails: ${failure.reason}`),
  ];
}

function episodeLine({ service, reason, openedAtMs, closedAtMs = 0, actions }: Episode): string {
  const when = openedAtMs
    ? `, ${formatInstant(openedAtMs).slice(5, 16)} UTC for ${formatSpan(closedAtMs - openedAtMs)}`
    : "";
  return `${service ?? "heal"}${when}${actions.length > 0 ? ` (${listed([...new Set(actions)])})` : ""}: ${reason}`;
}

function section(title: string, lines: string[]): string[] {
  if (lines.length === 0) return [];
  const more = lines.length > MOST_LINES ? [`- and ${lines.length - MOST_LINES} more`] : [];
  return ["", `${title}:`, ...lines.slice(0, MOST_LINES).map((line) => `- ${oneLine(line, 220)}`), ...more];
}
