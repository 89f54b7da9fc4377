import type { Failing } from "../model/diagnosis.ts";
import type { Lesson } from "../model/rule.ts";
import type { Attempt, Incident } from "../model/state.ts";
import { listed, oneLine } from "../model/text.ts";
import { formatInstant, formatSpan } from "../model/time.ts";

/** Leaves room under 2 kB for the host's name and the audit head. */
const PHONE_BYTES = 1700;

export interface EscalationFacts {
  service: string;
  incident: Incident;
  failing: Failing;
  /** Why heal stopped. */
  why: string;
  final: boolean;
  /** A container to look at, where the service has one. */
  container?: string;
  /** That container's condensed log. */
  log?: string;
  /** The closest earlier incident. */
  earlier?: Lesson;
}

/** What failed, what was tried, why heal stopped, and what to run next. */
export function escalationText(facts: EscalationFacts): string {
  const { service, incident, failing, why } = facts;
  const text = [
    `${service} needs a person: ${oneLine(failing.reason, 350)}`,
    `Tried: ${oneLine(triedText(incident.attempts), 300) || "nothing"}.`,
    `Stopped because ${oneLine(why, 450).replace(/\.$/, "")}.`,
    ...affectedLines(incident, "They wait, untouched."),
    ...(facts.earlier ? [lessonLine(facts.earlier)] : []),
    `Next: ${nextSteps(facts)}`,
  ].join("\n");
  const lines = facts.log?.split("\n") ?? [];
  while (lines.length > 0 && Buffer.byteLength(text + lines.join("\n")) > PHONE_BYTES) lines.pop();
  return lines.length > 0 ? [text, "Log:", ...lines].join("\n") : text;
}

export interface StandInFacts {
  service: string;
  incident: Incident;
  release: string;
  notes?: string[];
  expiresAtMs: number;
  expired: boolean;
}

export function standInText({
  service,
  incident,
  release,
  notes = [],
  expiresAtMs,
  expired,
}: StandInFacts): string {
  const expiry = Number.isNaN(expiresAtMs) ? "" : ` at ${formatInstant(expiresAtMs)}`;
  return [
    expired
      ? `${service} still needs a person: its emergency container expired${expiry}. heal leaves it running, since nothing else serves.`
      : `${service} needs a person: it serves from the known-good ${release}, not from what was deployed. This emergency container expires${expiry}.`,
    `What failed: ${incident.reason}`,
    `Tried: ${triedText(incident.attempts) || "nothing"}.`,
    ...notes,
    "Next: deploy a mended release, for instance with `docker compose up -d`. heal then clears up.",
  ].join("\n");
}

export function reminderText(
  service: string,
  incident: Incident,
  latest: string | undefined,
  nowMs: number,
): string {
  return [
    `${service} still needs a person, after ${formatSpan(nowMs - incident.openedAtMs)}: ${oneLine(latest ?? incident.reason, 600)}`,
    ...affectedLines(incident, "They wait, untouched."),
    "Next: heal status",
  ].join("\n");
}

export function closingText(service: string, incident: Incident, reason: string, nowMs: number): string {
  const after = formatSpan(nowMs - incident.openedAtMs);
  if (incident.escalatedAtMs) return `${service} is well again after ${after}: ${reason}`;
  return [
    `${service} was healed in ${after}: ${incident.reason}`,
    `Tried: ${triedText(incident.attempts)}.`,
    ...affectedLines(incident, "They are next, unless they have recovered."),
  ].join("\n");
}

export function stoppedText(service: string, reason: string): string {
  return `${service} is held: ${reason}. heal leaves it down until someone starts it.`;
}

export function strandedText(owner: string, sidecars: string[]): string {
  return [
    `heal restarted ${owner}, which cut the network of ${listed(sidecars)}. The policy does not allow heal to mend that.`,
    `Next: docker restart ${sidecars.join(" ")}`,
  ].join("\n");
}

export function triedText(attempts: Attempt[]): string {
  return [...new Set(attempts.map(({ action }) => action))]
    .map((action) => {
      const tries = attempts.filter((attempt) => attempt.action === action);
      const failure = tries.findLast(({ outcome }) => outcome === "failed")?.detail;
      return `${action}${tries.length > 1 ? ` ${tries.length} times` : ""}${failure ? ` (${failure})` : ""}`;
    })
    .join(", then ");
}

function lessonLine({ service, openedAtMs, reason, curedBy, note }: Lesson): string {
  const cure = note ? `a person noted: ${oneLine(note, 160)}` : `cured by ${curedBy}`;
  return `Closest earlier incident: ${service}, ${formatInstant(openedAtMs).slice(0, 10)}, ${oneLine(reason, 80)}; ${cure}`;
}

function affectedLines({ affected, canary }: Incident, outlook: string): string[] {
  if (affected.length === 0) return [];
  const names = listed(affected, 20);
  return [
    canary
      ? `${names} failed at the same time, which suggests a shared cause, so this one went first. ${outlook}`
      : `Failing because of it: ${names}. ${outlook}`,
  ];
}

function nextSteps({ service, failing, final, container }: EscalationFacts): string {
  const reset = final ? `, then, to let heal try again: heal reset ${service}` : "";
  const target = failing.targets[0];
  if (failing.fault === "path")
    return `check the proxy, DNS and certificate in front of it, then: heal --dry-run`;
  if (failing.fault === "ambiguous" && target?.status === "exited") {
    return `docker start ${target.name}, or, to keep it down: heal pause ${service} --for 1d`;
  }
  if (failing.fault === "missing")
    return `deploy it or take it out of the policy (docker ps --all)${reset || ", then: heal status"}`;
  const name = target?.name ?? container;
  return `${name ? `docker logs --tail 100 ${name}` : "docker ps --all"}${reset || `, and: heal log ${service}`}`;
}
