import type { Labelled } from "../model/container.ts";
import type { Failing } from "../model/diagnosis.ts";
import type { Attempt, Incident } from "../model/incident.ts";
import { COMPOSE_CONFIG_HASH } from "../model/labels.ts";
import type { Swap } from "../model/release.ts";
import type { Lesson } from "../model/rule.ts";
import { listed, oneLine } from "../model/text.ts";
import { formatInstant, formatSpan } from "../model/time.ts";
import { FAULTS } from "./faults.ts";
import type { Facts, Seen } from "./observation.ts";
import type { Escalation } from "./plan.ts";
import { isStandIn } from "./selection.ts";

/** Leaves room under 2 kB for the host's name and the audit head. */
const PHONE_BYTES = 1700;

/** Compose replaces a stand-in. `docker run` finds its name and ports taken. */
export function nextAfterStandIn(containers: Labelled[]): string {
  const plain = containers.filter((each) => isStandIn(each) && !each.labels[COMPOSE_CONFIG_HASH]);
  return plain.length > 0
    ? `with a mended release at hand, run \`docker rm -f ${namesOf(plain)}\` and start that in its place. heal then clears up.`
    : "deploy a mended release, for instance with `docker compose up -d`. heal then clears up.";
}

/** The command that ends a person's own stop or `docker pause`. */
export function wakeCommand({ diagnosis, assessment }: Seen): string | undefined {
  if (diagnosis.kind !== "held" || (diagnosis.hold !== "stopped" && diagnosis.hold !== "frozen"))
    return undefined;
  const [verb, status] = diagnosis.hold === "stopped" ? ["start", "exited"] : ["unpause", "paused"];
  const held = assessment.containers.filter((each) => each.status === status);
  return held.length > 0 ? `docker ${verb} ${namesOf(held)}` : undefined;
}

export function logsCommand(container: string): string {
  return `docker logs --tail 100 ${container}`;
}

function namesOf(containers: Labelled[]): string {
  return containers.map(({ name }) => name).join(" ");
}

export interface EscalationFacts {
  service: string;
  incident: Incident;
  /** Why heal stopped. */
  why: string;
  next: string;
  /** The condensed log of the container at fault. */
  log?: string;
  /** The closest earlier incident. */
  earlier?: Lesson;
}

/** What fails, what was tried, why heal stopped, and what to run next. */
export function escalationText({ service, incident, why, next, log, earlier }: EscalationFacts): string {
  const text = [
    `${service} needs a person${incident.relapsed ? " again" : ""}: ${oneLine(incident.reason, 350)}`,
    ...(incident.standIn ? ["What fails now is the known-good release that stood in for it."] : []),
    `Tried: ${oneLine(triedNow(incident), 300)}.`,
    `Stopped because ${oneLine(why, 450).replace(/\.$/, "")}.`,
    ...affectedLines(incident, "They wait, untouched."),
    ...(incident.relapsed
      ? ["It failed again soon after its all-clear, so the next one comes after ten sound minutes."]
      : []),
    ...(earlier ? [lessonLine(earlier)] : []),
    `Next: ${next}`,
  ].join("\n");
  const lines = log?.split("\n") ?? [];
  while (lines.length > 0 && Buffer.byteLength(text + lines.join("\n")) > PHONE_BYTES) lines.pop();
  return lines.length > 0 ? [text, "Log:", ...lines].join("\n") : text;
}

/** What a person should run now. The advice of a stop or a stand-in ends with it. */
export function nextCommand(service: string, { state, next }: Pick<Incident, "state" | "next">): string {
  return (["escalated", "waiting", "fallback"].includes(state) && next) || `heal explain ${service}`;
}

export function overdueText(service: string, incident: Incident, next: string, nowMs: number): string {
  return [
    `${service} has been failing for ${lengthOf(incident, nowMs)}, and heal is still ${incident.attempts.length > 0 ? "repairing" : "waiting for"} it: ${oneLine(incident.reason, 350)}`,
    `Tried so far: ${oneLine(triedNow(incident), 300)}.`,
    ...affectedLines(incident, "They wait, untouched."),
    `Next: ${next}`,
  ].join("\n");
}

export function stopText({ reason, resumesAtMs }: Escalation): string {
  return resumesAtMs === undefined ? reason : `${reason}; heal tries again at ${formatInstant(resumesAtMs)}`;
}

export interface StandInFacts {
  service: string;
  incident: Incident;
  release: string;
  notes?: string[];
  companions: NonNullable<Facts["companions"]>;
  expiresAtMs: number;
  expired: boolean;
}

export function standInText(facts: StandInFacts): string {
  const { service, incident, release, notes = [], companions, expiresAtMs, expired } = facts;
  const expiry = Number.isNaN(expiresAtMs) ? "" : ` at ${formatInstant(expiresAtMs)}`;
  const named = (goesBack: boolean): string =>
    listed(companions.filter((each) => each.goesBack === goesBack).map(({ name }) => name));
  return [
    expired
      ? `${service} still needs a person: its stand-in expired${expiry}. heal leaves it running, since nothing else serves.`
      : `${service} needs a person: it serves from the known-good ${release}, not from what was deployed. This stand-in expires${expiry}.`,
    `What failed: ${oneLine(incident.reason, 350)}`,
    `Tried: ${oneLine(triedNow(incident), 300)}.`,
    ...(named(true) ? [`From the same deploy, and next to be rolled back: ${named(true)}.`] : []),
    ...(named(false)
      ? [`Still on the failed deploy, since the policy allows no rollback there: ${named(false)}.`]
      : []),
    ...notes,
    `Next: ${nextCommand(service, incident)}`,
  ].join("\n");
}

export function askedText(by = "a person"): string {
  return `${by} asked for an earlier release`;
}

export function askedStandInText(
  service: string,
  { release, askedBy, notes = [] }: Swap,
  companions: NonNullable<Facts["companions"]>,
  expired: boolean,
  next: string,
): string {
  return [
    `${service} ${expired ? "still " : ""}serves from the known-good ${release}, as ${askedBy} asked.`,
    // Should `heal rollback` be killed before it gets to them, this is the only word of the split.
    ...companions.map(({ name, goesBack }) =>
      goesBack
        ? `${name} came with the same deploy, and is next. Unless a message says that it went back too: heal rollback ${name}`
        : `${name} came with the same deploy and stays on it, since the policy allows no rollback there.`,
    ),
    ...(expired ? [] : notes),
    `Next: ${next}`,
  ].join("\n");
}

export function reminderText(
  service: string,
  incident: Incident,
  latest: string | undefined,
  nowMs: number,
): string {
  return [
    `${service} still needs a person, after ${lengthOf(incident, nowMs)}: ${oneLine(latest ?? incident.reason, 600)}`,
    ...affectedLines(incident, "They wait, untouched."),
    `Next: ${nextCommand(service, incident)}`,
  ].join("\n");
}

/** `curedBy` is the action that plausibly cured it. Without one, heal takes no credit. */
export function closingText(
  service: string,
  incident: Incident,
  reason: string,
  curedBy: string | undefined,
  backAtMs: number,
): string {
  if (incident.fault === "unwanted") return `${service} runs what was deployed, and passes: ${reason}`;
  const { standInSinceMs, soundSinceMs } = incident;
  if (standInSinceMs !== undefined)
    return `${service} is well again on what was deployed. The stand-in served for ${formatSpan(backAtMs - standInSinceMs)}: ${reason}`;
  if (soundSinceMs)
    return `${service} is well again, after failing on and off for ${lengthOf(incident, soundSinceMs)}: ${reason}`;
  const after = lengthOf(incident, backAtMs);
  if (incident.escalatedAtMs)
    return `${service} is well again after ${after}${curedBy ? `, by heal's ${curedBy}` : ""}: ${reason}`;
  return [
    curedBy
      ? `${service} was healed in ${after}: ${incident.reason}`
      : `${service} recovered after ${after}, and not by heal's repairs: ${incident.reason}`,
    `Tried: ${triedNow(incident)}.`,
    ...(incident.affected.length > 0 && !incident.canary
      ? [`Its outage also affected ${listed(incident.affected, 20)}.`]
      : affectedLines(incident, "heal goes on with any that still fail.")),
  ].join("\n");
}

function lengthOf({ openedAtMs, downSinceMs = openedAtMs }: Incident, untilMs: number): string {
  return formatSpan(untilMs - downSinceMs);
}

/** Tries at an earlier release, or from before a reset, say nothing of this failure. */
export function attemptsNow({ attempts, releaseFrom }: Incident): Attempt[] {
  return attempts.slice(releaseFrom);
}

function triedNow(incident: Incident): string {
  return triedText(attemptsNow(incident)) || "nothing";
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

export function nextSteps(
  service: string,
  { fault, targets: [target], via }: Failing,
  { final, resumesAtMs, stop, cause, next }: Escalation,
  container: string | undefined,
): string {
  const isStopped = final || resumesAtMs !== undefined;
  const reset = isStopped ? `, then, to let heal try again${final ? "" : " now"}: heal reset ${service}` : "";
  if (next) return next;
  if (cause) return `heal explain ${cause}`;
  if (fault === "path" && via && target) return `docker restart ${target.name}`;
  if (fault === "path") return "check the proxy, DNS and certificate in front of it, then: heal --dry-run";
  if (fault === "ambiguous" && target?.status === "exited")
    return `docker start ${target.name}, or, to keep it down: heal pause ${service} --for 1d`;
  if (fault === "missing" && !target)
    return `deploy it or take it out of the policy (docker ps --all)${reset || ", then: heal status"}`;
  const name = target?.name ?? container;
  if (!name) return `docker ps --all${reset || `, and: heal log ${service}`}`;
  // Where heal was not allowed the obvious repair, a person can make it.
  const [obvious] = FAULTS[fault].fits;
  const byHand = stop === "needs-human" && (obvious === "start" || obvious === "restart");
  return `${logsCommand(name)}${reset || (byHand ? `, and if need be: docker ${obvious} ${name}` : `, and: heal log ${service}`)}`;
}

export function flappingText(reason: string): string {
  return `it has been flapping, and passes for now (was: ${reason})`;
}
