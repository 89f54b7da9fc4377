import { hostname } from "node:os";
import type { ServiceStatus } from "../incident/status.ts";
import { stateOf } from "../jobs/list.ts";
import { STATES_GRAVEST_FIRST } from "../model/report.ts";
import { recordOf } from "../model/state.ts";
import { counted } from "../model/text.ts";
import { MINUTE } from "../model/time.ts";
import { chartsOf } from "./charts.ts";
import type { Chronicle } from "./chronicle.ts";
import type { Facts } from "./facts.ts";
import { headlineOf } from "./headline.ts";
import { openIncidents, withTimeline } from "./incidents.ts";
import type { HoldView, JobView, Some, View } from "./shapes.ts";

const MOST_INCIDENTS = 10;
const MOST_LISTED = 8;
/** The next pass calls it healthy, long before a person has found the page. */
const HEALED_FOR_MS = 15 * MINUTE;

interface Query {
  /** Part of a name, or a state. */
  filter: string;
  limit: number;
}

export function viewOf(facts: Facts, chronicle: Chronicle, { filter, limit }: Query): View {
  const { status, state, tracks, nowMs } = facts;
  const services = status.services
    .map((service) => latelyHealed(service, chronicle, nowMs))
    .sort((a, b) => STATES_GRAVEST_FIRST.indexOf(a.state) - STATES_GRAVEST_FIRST.indexOf(b.state));
  const wanted = filter.trim().toLowerCase();
  const matching = services.filter(
    (each) => each.state === wanted || each.name.toLowerCase().includes(wanted),
  );
  const names = new Set(matching.map(({ name }) => name));
  const incidents = openIncidents(facts);
  // The filter reaches incidents only when they do not all fit, so that it hides none needlessly.
  const reached =
    incidents.length > MOST_INCIDENTS
      ? incidents.filter(({ service }) => !service || names.has(service))
      : incidents;
  return {
    host: hostname(),
    nowMs,
    seq: chronicle.seq,
    headline: headlineOf(facts, incidents),
    warnings: warningsOf(facts).map((text) => ({ text })),
    counts: STATES_GRAVEST_FIRST.map((state) => ({
      state,
      count: services.filter((each) => each.state === state).length,
    })).filter(({ count }) => count > 0),
    services: {
      total: matching.length,
      shown: matching.slice(0, limit).map(({ name, state: standing, reason, budget }) => ({
        name,
        state: standing,
        reason,
        budget,
        ...chartsOf(tracks.get(name), recordOf(state, name).pulse, chronicle.repairs(name)),
      })),
    },
    incidents: {
      total: incidents.length,
      shown: reached.slice(0, MOST_INCIDENTS).map((incident) => withTimeline(incident, chronicle)),
    },
    closed: chronicle.closed.toReversed().map(({ incident: id = "", service, atMs, text }) => ({
      id,
      service,
      atMs,
      text,
      steps: chronicle.timeline(id, service, atMs),
    })),
    holds: some(holdsOf(facts)),
    loops: status.loops.map(({ name, finishedAtMs, stop, failedSinceGood, quiet }) => ({
      ...{ name, finishedAtMs, stop, failedSinceGood, quiet },
      running: name === facts.running,
    })),
    jobs: some(jobsOf(facts)),
    rules: some(facts.rules.map(({ id, state, summary, remark }) => ({ id, state, summary, remark }))),
    deploy: facts.deploy,
    activity: chronicle.activity,
  };
}

function some<T>(all: T[]): Some<T> {
  return { shown: all.slice(0, MOST_LISTED), total: all.length };
}

function latelyHealed(service: ServiceStatus, chronicle: Chronicle, nowMs: number): ServiceStatus {
  const healed = service.state === "healthy" && chronicle.healed(service.name);
  if (!healed || nowMs - healed.atMs > HEALED_FOR_MS) return service;
  return { ...service, state: "healed", reason: healed.text.split("\n")[0] ?? "" };
}

function warningsOf({ policy, status, unreadable }: Facts): string[] {
  const { damage, undelivered, brokenChannels, notes } = status;
  return [
    ...(policy
      ? []
      : [
          "The board cannot load the policy, so budgets and maintenance windows are not shown. Next: heal doctor",
        ]),
    ...(damage.length > 0 ? [damage.join(" ")] : []),
    ...(undelivered > 0 ? [`${counted(undelivered, "message")} not delivered yet.`] : []),
    ...brokenChannels.map(({ name, failure }) => `The channel ${name} fails: ${failure.reason}`),
    ...notes.slice(0, MOST_LISTED),
    ...unreadable,
  ];
}

function holdsOf({ state, status }: Facts): HoldView[] {
  const standIns = [...state.services].filter(
    ([, { incident, last }]) => incident?.standIn || last?.state === "emergency",
  );
  return [
    ...standIns.map(([service, { incident }]) => ({
      kind: "emergency" as const,
      service,
      untilMs: incident?.standInUntilMs,
    })),
    ...status.pauses.map(({ service, untilMs, reason }) => ({
      kind: "pause" as const,
      service,
      untilMs,
      reason,
    })),
  ];
}

/** What runs, then the latest end of each other job. */
function jobsOf({ jobs, state }: Facts): JobView[] {
  const views = new Map<string, JobView>();
  for (const job of [...jobs.running, ...jobs.ended]) {
    const { id, name, command, startedAtMs, limitMs } = job;
    const standing =
      "standing" in job ? { state: stateOf(job, state) } : { state: job.outcome, endedAtMs: job.endedAtMs };
    if (!views.has(name)) views.set(name, { id, name, command, startedAtMs, limitMs, ...standing });
  }
  return [...views.values()];
}
