import { hostname } from "node:os";
import { stateOf } from "../jobs/list.ts";
import { HISTORY_MS, type Period } from "../model/history.ts";
import { STATES_GRAVEST_FIRST } from "../model/report.ts";
import { recordOf } from "../model/state.ts";
import { counted } from "../model/text.ts";
import { chartsOf, responseChart } from "./charts.ts";
import type { Chronicle } from "./chronicle.ts";
import { deployView } from "./deploys.ts";
import { detailOf } from "./detail.ts";
import type { Facts } from "./facts.ts";
import { filterOf, type Query } from "./filter.ts";
import { headlineOf } from "./headline.ts";
import { openIncidents, withTimeline } from "./incidents.ts";
import { type Standing, standingsOf } from "./services.ts";
import type { HoldView, JobView, Range, ServiceView, Some, Step, View } from "./shapes.ts";
import { outagesOf, spanOf, uptimeView } from "./uptime.ts";

const MOST_INCIDENTS = 10;
const MOST_LISTED = 8;
const MOST_CLOSED = 5;
const MOST_ACTIVITY = 40;
/** Of outages and of log entries, on a service's own page. */
const MOST_OF_SERVICE = 100;

export interface Wanted extends Query {
  range: Range;
  /** How many services. */
  limit: number;
}

/** The whole host or, with `wanted.service`, one service's page. */
export function viewOf(facts: Facts, chronicle: Chronicle, wanted: Wanted): View {
  const { status, nowMs } = facts;
  const { service: only, range, limit } = wanted;
  const isOfOne = only !== undefined;
  const sinceMs = nowMs - spanOf(range);
  const history = facts.history.periods(isOfOne ? nowMs - HISTORY_MS : sinceMs, nowMs, only);
  const services = standingsOf(facts, chronicle);
  const states = new Map(services.map(({ name, state }) => [name, state]));
  const keeps = filterOf(wanted, services);
  const keepsStep = ({ service, loop, kind, action, text }: Step): boolean =>
    keeps(service, loop, kind, action, text);
  const incidents = openIncidents(facts);
  const outages = [...history]
    .flatMap(([name, periods]) => outagesOf(name, periods, sinceMs))
    .filter(({ service, cause, ending }) => keeps(service, cause, ending))
    .sort(
      (a, b) => Number(a.lengthMs !== undefined) - Number(b.lengthMs !== undefined) || b.fromMs - a.fromMs,
    );
  const deploys = facts.deploys
    .filter(({ name, reason, failure, images = {} }) =>
      keeps(name, reason, failure, ...Object.values(images)),
    )
    .map((each) =>
      deployView(
        isOfOne ? each : { ...each, pages: [] },
        states.get(each.name),
        facts.timelines.get(each.name)?.ran,
      ),
    );
  return {
    host: hostname(),
    nowMs,
    seq: chronicle.seq,
    hasRun: services.some(({ seenAtMs }) => seenAtMs !== undefined),
    headline: headlineOf(facts, services, incidents),
    warnings: warningsOf(facts).map((text) => ({ text })),
    counts: STATES_GRAVEST_FIRST.map((state) => ({
      state,
      count: services.filter((each) => each.state === state).length,
    })).filter(({ count }) => count > 0),
    services: some(
      services.filter(({ name, reason }) => (isOfOne ? name === only : keeps(name, reason))),
      limit,
      (service) => serviceView(service, history.get(service.name) ?? [], facts, chronicle, wanted),
    ),
    incidents: some(
      incidents.filter(({ service, reason, tried, waiting }) => keeps(service, reason, tried, waiting)),
      MOST_INCIDENTS,
      (incident) => withTimeline(incident, chronicle),
    ),
    closed: chronicle.closed
      .filter(keepsStep)
      .slice(-MOST_CLOSED)
      .reverse()
      .map(({ incident: id = "", service, atMs, text }) => ({
        id,
        service,
        atMs,
        text,
        steps: chronicle.timeline(id, service, atMs),
      })),
    outages: first(outages, isOfOne ? MOST_OF_SERVICE : MOST_LISTED),
    deploys: first(deploys),
    detail: isOfOne ? detailOf(only, history.get(only) ?? [], range, facts, keeps) : undefined,
    holds: first(holdsOf(facts).filter(({ service, kind, reason }) => keeps(service, kind, reason))),
    loops: status.loops
      .filter(({ name }) => keeps(undefined, name))
      .map(({ name, finishedAtMs, stop, failedSinceGood, quiet }) => ({
        ...{ name, finishedAtMs, stop, failedSinceGood, quiet },
        running: facts.running.includes(name),
      })),
    jobs: first(jobsOf(facts).filter(({ name, state, command }) => keeps(undefined, name, state, command))),
    rules: some(
      facts.rules.filter(({ id, state, summary }) => keeps(undefined, id, state, summary)),
      MOST_LISTED,
      ({ id, state, summary, remark }) => ({ id, state, summary, remark }),
    ),
    activity: (isOfOne ? chronicle.stepsOf(only) : chronicle.activity)
      .filter(keepsStep)
      .slice(isOfOne ? -MOST_OF_SERVICE : -MOST_ACTIVITY)
      .reverse(),
  };
}

function serviceView(
  { name, state, outage, reason, budget }: Standing,
  periods: Period[],
  facts: Facts,
  chronicle: Chronicle,
  { range, service: only }: Wanted,
): ServiceView {
  const { nowMs, history, tracks } = facts;
  const repairs = chronicle.repairs(name);
  const { latency, memory } = chartsOf(tracks.get(name), recordOf(facts.state, name).pulse, repairs);
  return {
    ...{ name, state, reason, budget, memory },
    isDown: outage && true,
    uptime: uptimeView(periods, range, nowMs),
    latency:
      responseChart(history.responses(name, nowMs - spanOf(range)), repairs, only !== undefined) ?? latency,
  };
}

function first<T>(all: T[], most = MOST_LISTED): Some<T> {
  return some(all, most, (each) => each);
}

function some<T, Shown>(all: T[], most: number, show: (item: T) => Shown): Some<Shown> {
  return { shown: all.slice(0, most).map(show), total: all.length };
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
