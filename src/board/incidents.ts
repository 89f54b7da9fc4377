import { problemsOf } from "../incident/status.ts";
import { attemptsNow, flappingText, nextCommand, triedText } from "../incident/wording.ts";
import type { Incident } from "../model/incident.ts";
import type { ServiceRecord } from "../model/state.ts";
import type { Chronicle } from "./chronicle.ts";
import type { Facts } from "./facts.ts";
import type { IncidentView, Step } from "./shapes.ts";

export function needsPerson({ told, gaveUp, standIn, escalatedAtMs }: Incident): boolean {
  return Boolean(told || gaveUp || (standIn && escalatedAtMs));
}

/** What is wrong, what heal did and what it waits for. Those that need a person come first, then the newest. */
export function openIncidents({ state, status, timelines, nowMs }: Facts): IncidentView[] {
  const holds = new Map(
    status.services.filter((each) => each.state === "held").map((each) => [each.name, each.reason]),
  );
  const reasons = new Map(status.incidents.map(({ id, reason }) => [id, reason]));
  const ofServices = [...state.services].flatMap(([service, record]) =>
    problemsOf(record).map((incident) => {
      const { trouble } = timelines.get(service) ?? {};
      const failure = incident === record.incident && trouble?.state === "down" ? trouble.reason : undefined;
      return {
        id: incident.id,
        service,
        needsPerson: needsPerson(incident),
        held: holds.has(service),
        openedAtMs: incident.openedAtMs,
        reason: failure ?? reasons.get(incident.id) ?? incident.reason,
        tried: triedText(attemptsNow(incident)) || "Nothing",
        waiting: waitingFor(incident, record, holds.get(service), failure !== undefined),
        next: nextCommand(service, incident),
        ack: incident.ack && incident.ack.untilMs > nowMs ? incident.ack : undefined,
        affected: incident.affected,
        steps: sketchOf(incident),
      };
    }),
  );
  const weight = ({ service, needsPerson }: IncidentView): number => {
    const isDown = service === undefined || state.services.get(service)?.last?.state === "failing";
    return 2 * Number(needsPerson) + Number(isDown);
  };
  const ofHost = Object.values(state.troubles).flatMap((trouble) => (trouble ? [troubleView(trouble)] : []));
  return [...ofHost, ...ofServices].sort((a, b) => weight(b) - weight(a) || b.openedAtMs - a.openedAtMs);
}

/** The audit log's account, filled up from the state where it no longer reaches back to the opening. */
export function withTimeline(incident: IncidentView, chronicle: Chronicle): IncidentView {
  const steps = chronicle.timeline(incident.id, incident.service);
  const isWhole = steps.some(({ kind }) => kind === "opened");
  const fromMs = steps[0]?.atMs ?? Number.POSITIVE_INFINITY;
  const earlier = isWhole ? [] : incident.steps.filter(({ atMs }) => atMs < fromMs);
  return { ...incident, steps: [...earlier, ...steps] };
}

function waitingFor(
  incident: Incident,
  { unfinished, last }: ServiceRecord,
  hold: string | undefined,
  isDown: boolean,
): string {
  if (incident.standIn && isDown)
    return "A person. The known-good release that stands in fails too, so nothing serves.";
  if (incident.standIn) return "A person to deploy a mended release. A known-good one serves meanwhile.";
  if (incident.soundSinceMs) return "Ten sound minutes, since it has failed again soon after an all-clear.";
  if (incident.gaveUp) return `A person. heal stopped because ${incident.gaveUp.reason}`;
  if (hold) return `The end of a hold: ${hold}`;
  if (unfinished) return `The outcome of ${unfinished.action}`;
  if (incident.state === "escalated") return `A person. heal stopped because ${incident.told}`;
  if (incident.state === "waiting") return last?.reason.replace(`${incident.reason}; `, "") ?? "Its turn";
  return "Its checks to pass. If they do not, heal tries the next remedy or wakes a person.";
}

function troubleView({ id, reason: text, openedAtMs, next: advice, soundSinceMs }: Incident): IncidentView {
  const [reason = "", next = advice] = text.split("\nNext: ");
  return {
    id,
    needsPerson: true,
    held: false,
    openedAtMs,
    reason: soundSinceMs ? flappingText(reason) : reason,
    tried: "Raised the alarm",
    waiting: "A person",
    next: next ?? "heal doctor",
    affected: [],
    steps: [{ seq: 0, atMs: openedAtMs, kind: "escalated", text }],
  };
}

function sketchOf({ openedAtMs, reason, attempts }: Incident): Step[] {
  return [
    { seq: 0, atMs: openedAtMs, kind: "opened", text: reason },
    ...attempts.map(({ atMs, action, outcome, detail = "" }) => ({
      seq: 0,
      atMs,
      kind: outcome ? "outcome" : "intent",
      action,
      outcome,
      text: detail,
    })),
  ];
}
