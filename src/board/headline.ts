import type { ServiceStatus } from "../incident/status.ts";
import type { ServiceState } from "../model/report.ts";
import { counted, listed } from "../model/text.ts";
import { formatSpan, MINUTE } from "../model/time.ts";
import type { Facts } from "./facts.ts";
import type { IncidentView, View } from "./shapes.ts";

const MOST_NAMED = 3;
const STALE_MS = 5 * MINUTE;

/** The one sentence at the top. A quiet loop comes first, since all else may then be out of date. */
export function headlineOf(
  { status, state: { loops: records }, nowMs }: Facts,
  incidents: IncidentView[],
): View["headline"] {
  const { services, loops } = status;
  const quiet = loops.filter((loop) => loop.quiet);
  if (quiet.length > 0) {
    const silences = quiet.map(
      ({ name, finishedAtMs = 0 }) =>
        `The ${name} loop last finished ${formatSpan(nowMs - finishedAtMs)} ago.`,
    );
    const text = `${silences.join(" ")} What is shown here may be out of date. Next: heal doctor`;
    return { tone: "bad", title: "heal has gone quiet", text };
  }
  const text = summaryOf(services);
  const about = (some: IncidentView[]): string[] => [
    ...new Set(some.map(({ service }) => service ?? "this host")),
  ];
  const inState = (state: ServiceState): string[] =>
    services.filter((each) => each.state === state).map(({ name }) => name);
  const cases = [
    ["bad", about(incidents.filter(({ needsPerson }) => needsPerson)), "needs a person", "need a person"],
    ["warn", about(incidents.filter(({ held }) => !held)), "is under repair", "are under repair"],
    ["bad", inState("failing"), "is failing", "are failing"],
    ["warn", inState("emergency"), "serves from a known-good release", "serve from known-good releases"],
    ["warn", loops.length > 0 ? inState("unknown") : [], "is not verified", "are not verified"],
    ["warn", inState("degraded"), "is degraded", "are degraded"],
  ] as const;
  for (const [tone, names, one, many] of cases) {
    if (names.length > 0)
      return {
        tone,
        title: `${listed(names, MOST_NAMED).replace(/^this host/, "This host")} ${names.length === 1 ? one : many}`,
        text,
      };
  }
  if (services.every(({ seenAtMs }) => seenAtMs === undefined)) {
    const title = loops.length === 0 ? "heal has not run here yet" : "heal watches no service";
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
  const ageMs = nowMs - Math.max(...services.map(({ seenAtMs = 0 }) => seenAtMs));
  if ((!records.watch || records.watch.byHand) && ageMs > STALE_MS) {
    return {
      tone: "warn",
      title: "Nothing is watching",
      text: `No timer or daemon runs heal, and its last look was ${formatSpan(ageMs)} ago. Next: heal install systemd`,
    };
  }
  const isSettled = inState("held").length + inState("starting").length === 0;
  return { tone: "good", title: isSettled ? "All is well" : "Nothing needs a person", text };
}

function summaryOf(services: ServiceStatus[]): string {
  if (services.length === 0) return "No service is known.";
  const well = services.filter(({ state }) => state === "healthy" || state === "healed").length;
  return `${well} of ${counted(services.length, "service")} ${well === 1 ? "is" : "are"} healthy.`;
}
