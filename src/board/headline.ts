import { missingDaemonText, NEXT_WITHOUT_DAEMON } from "../incident/staleness.ts";
import { isWell, type ServiceState } from "../model/report.ts";
import { counted, listed } from "../model/text.ts";
import { formatSpan, MINUTE } from "../model/time.ts";
import type { Facts } from "./facts.ts";
import type { Standing } from "./services.ts";
import type { Headline, IncidentView } from "./shapes.ts";

const MOST_NAMED = 3;
const STALE_MS = 5 * MINUTE;

/** The one sentence at the top. It holds no text from the host but names, since it needs no token. */
export function headlineOf(facts: Facts, services: Standing[], incidents: IncidentView[]): Headline {
  const alarm = silenceOf(facts);
  return alarm ? { ...alarm, isAboutHeal: true } : newsOf(facts, services, incidents);
}

/** It outranks all else, which may then be out of date. */
function silenceOf({ status: { missingDaemon, loops }, isBlocked, nowMs }: Facts): Headline | undefined {
  if (isBlocked) {
    const text = "It repairs nothing, and what is shown here is from before that. Next: heal doctor";
    return { tone: "bad", title: "heal cannot write its state", text };
  }
  if (missingDaemon) {
    const text = `${missingDaemonText(missingDaemon, nowMs)} Next: ${NEXT_WITHOUT_DAEMON}`;
    return { tone: "bad", title: "heal's daemon is not running", text };
  }
  const silences = loops
    .filter(({ quiet }) => quiet)
    .map(
      ({ name, finishedAtMs = 0 }) =>
        `The ${name} loop last finished ${formatSpan(nowMs - finishedAtMs)} ago.`,
    );
  if (silences.length === 0) return undefined;
  const text = `${silences.join(" ")} What is shown here may be out of date. Next: heal doctor`;
  return { tone: "bad", title: "heal has gone quiet", text };
}

function newsOf(facts: Facts, services: Standing[], incidents: IncidentView[]): Headline {
  const { status, deploying, isScheduled, nowMs } = facts;
  const text = summaryOf(services);
  const about = (some: IncidentView[]): string[] => [
    ...new Set(some.map(({ service }) => service ?? "this host")),
  ];
  const those = (test: (each: Standing) => boolean): string[] =>
    services.filter(test).map(({ name }) => name);
  const inState = (state: ServiceState): string[] => those((each) => each.state === state);
  const lastLookMs = Math.max(0, ...services.map(({ seenAtMs = 0 }) => seenAtMs));
  const isUnwatched = lastLookMs > 0 && !isScheduled && nowMs - lastLookMs > STALE_MS;
  const cases = [
    ["bad", about(incidents.filter(({ needsPerson }) => needsPerson)), "needs a person", "need a person"],
    ["warn", about(incidents.filter(({ held }) => !held)), "is under repair", "are under repair"],
    ["bad", inState("failing"), "is failing", "are failing"],
    ["warn", inState("emergency"), "serves from a known-good release", "serve from known-good releases"],
    ["warn", those(({ outage }) => outage === "down"), "is down while held", "are down while held"],
    [
      "warn",
      status.loops.length > 0 && !isUnwatched ? inState("unknown") : [],
      "is not verified",
      "are not verified",
    ],
    ["warn", inState("degraded"), "is degraded", "are degraded"],
  ] as const;
  for (const [tone, names, one, many] of cases) {
    const subject = listed(names, MOST_NAMED).replace(/^this host/, "This host");
    if (names.length > 0) return { tone, title: `${subject} ${names.length === 1 ? one : many}`, text };
  }
  if (deploying[0]) {
    const since = formatSpan(Math.max(1000, nowMs - deploying[0].startedAtMs));
    return {
      tone: "info",
      title: "A deploy is under way",
      text: `It began ${since} ago, and has no verdict yet.`,
    };
  }
  if (lastLookMs === 0) {
    const title = status.loops.length === 0 ? "heal has not run here yet" : "heal watches no service";
    return {
      tone: "info",
      title,
      text: "This page fills by itself as soon as a pass has looked at a service.",
    };
  }
  if (status.pauses.some(({ service }) => service === undefined))
    return {
      tone: "info",
      title: "heal is paused on this host",
      text: "Nothing is repaired until the pause ends.",
    };
  if (isUnwatched) {
    const advice = `No timer or daemon runs heal, and its last look was ${formatSpan(nowMs - lastLookMs)} ago. Next: heal install systemd`;
    return { tone: "warn", title: "Nothing is watching", text: advice };
  }
  const isSettled = inState("held").length + inState("starting").length === 0;
  return {
    tone: isSettled ? "good" : "info",
    title: isSettled ? "All is well" : "Nothing needs a person",
    text,
  };
}

function summaryOf(services: Standing[]): string {
  if (services.length === 0) return "No service is known.";
  const well = services.filter(({ state }) => isWell(state)).length;
  return `${well} of ${counted(services.length, "service")} ${well === 1 ? "is" : "are"} healthy.`;
}
