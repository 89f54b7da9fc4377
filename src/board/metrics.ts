import { excusedUntilMs, longestSilenceMs } from "../incident/quiet.ts";
import type { LoopStatus, ServiceStatus } from "../incident/status.ts";
import { problemsOf } from "../incident/status.ts";
import { type Uptime, uptimeOf } from "../incident/uptime.ts";
import { STATES_GRAVEST_FIRST } from "../model/report.ts";
import { recordOf, type ServiceRecord } from "../model/state.ts";
import { presentMemory } from "./charts.ts";
import type { Facts } from "./facts.ts";
import { needsPerson } from "./incidents.ts";
import { spanOf } from "./uptime.ts";

/** A sample without a value is left out. */
type Sample = [labels: Record<string, string>, value: number | undefined];
type Family = [name: string, help: string, samples: Sample[]];

/** The Prometheus text format. Without timestamps, which the textfile collector refuses. */
export function metricsText(facts: Facts): string {
  return [
    ...serviceFamilies(facts),
    ...historyFamilies(facts),
    ...loopFamilies(facts),
    ...hostFamilies(facts),
  ]
    .map(familyText)
    .join("");
}

function serviceFamilies({ status, state, tracks }: Facts): Family[] {
  const many = (samples: (service: ServiceStatus, record: ServiceRecord) => Sample[]): Sample[] =>
    status.services.flatMap((service) =>
      samples(service, recordOf(state, service.name)).map(
        ([labels, value]): Sample => [{ service: service.name, ...labels }, value],
      ),
    );
  const one = (value: (service: ServiceStatus, record: ServiceRecord) => number | undefined): Sample[] =>
    many((service, record) => [[{}, value(service, record)]]);
  return [
    [
      "service_state",
      "1 for the state that the service is in.",
      many((service) => STATES_GRAVEST_FIRST.map((state) => [{ state }, Number(service.state === state)])),
    ],
    [
      "service_needs_person",
      "1 while heal has stopped and waits for a person.",
      one((_, record) => Number(problemsOf(record).some(needsPerson))),
    ],
    ["service_open_incidents", "Incidents that are open.", one((_, record) => problemsOf(record).length)],
    ["service_repairs_left", "Repairs left in the sliding hour.", one(({ budget }) => budget?.left)],
    [
      "service_checked_timestamp_seconds",
      "When a pass last looked at the service.",
      one(({ seenAtMs }) => seconds(seenAtMs)),
    ],
    [
      "service_latency_seconds",
      "The slowest HTTP check of the last pass in which all passed.",
      one((_, { pulse }) => seconds(pulse?.latenciesMs.at(-1))),
    ],
    [
      "service_memory_bytes",
      "Memory without file cache, at the last slow pass.",
      many(({ name }) =>
        presentMemory(tracks.get(name)).map(([container, points]) => [{ container }, points.at(-1)?.[1]]),
      ),
    ],
    [
      "emergency_expiry_timestamp_seconds",
      "When the service's emergency container expires.",
      one((_, { incident }) => seconds(incident?.standIn && incident.standInUntilMs)),
    ],
    [
      "repairs_total",
      "Repairs, one for each container.",
      many((_, { counts }) =>
        (counts?.repairs ?? []).map(({ action, outcome, count }) => [{ action, outcome }, count]),
      ),
    ],
    ["incidents_total", "Incidents opened.", one((_, { counts }) => counts?.incidents ?? 0)],
    [
      "escalations_total",
      "Times that a person was called.",
      one((_, { counts }) => counts?.escalations ?? 0),
    ],
  ];
}

function historyFamilies({ history, status, nowMs }: Facts): Family[] {
  const periods = history.periods(nowMs - spanOf("30d"), nowMs);
  const uptimes = status.services.flatMap(({ name: service }) =>
    (["24h", "7d", "30d"] as const).map((window) => ({
      labels: { service, window },
      uptime: uptimeOf(periods.get(service) ?? [], nowMs - spanOf(window), nowMs),
    })),
  );
  const each = (value: (uptime: Uptime) => number | undefined): Sample[] =>
    uptimes.map(({ labels, uptime }) => [labels, value(uptime)]);
  return [
    [
      "service_availability_ratio",
      "Time up, as a share of time up or down.",
      each(({ availability }) => availability),
    ],
    ["service_outages", "Outages in the window.", each(({ outages }) => outages)],
    [
      "service_down_seconds",
      "Time down in the window, without planned holds.",
      each(({ downMs }) => seconds(downMs)),
    ],
    [
      "service_unwatched_seconds",
      "Time in the window that heal did not watch.",
      each(({ unknownMs }) => seconds(unknownMs)),
    ],
  ];
}

function loopFamilies({ status, state, running, nowMs }: Facts): Family[] {
  const each = (value: (loop: LoopStatus) => number | undefined): Sample[] =>
    status.loops.map((loop) => [{ loop: loop.name }, value(loop)]);
  // A time and not a flag, so that a text file that nobody rewrites any more still raises the alarm.
  const dueMs = ({ name, finishedAtMs }: LoopStatus): number | undefined => {
    const record = state.loops[name];
    const silenceMs = record && longestSilenceMs(name, record);
    return (
      silenceMs && finishedAtMs && Math.max(finishedAtMs, excusedUntilMs(name, running, nowMs)) + silenceMs
    );
  };
  return [
    [
      "loop_finished_timestamp_seconds",
      "When the loop last finished.",
      each(({ finishedAtMs }) => seconds(finishedAtMs)),
    ],
    [
      "loop_due_timestamp_seconds",
      "When the loop counts as gone quiet, unless it finishes again.",
      each((loop) => seconds(dueMs(loop))),
    ],
    [
      "loop_failed_runs",
      "Runs that failed since the last good one.",
      each(({ failedSinceGood }) => failedSinceGood),
    ],
  ];
}

function hostFamilies({ status, state, policy, jobs, rules }: Facts): Family[] {
  const pauses = new Map(
    status.pauses
      .toSorted((a, b) => a.untilMs - b.untilMs)
      .map(({ service = "", untilMs }) => [service, untilMs]),
  );
  return [
    ["policy_valid", "1 if the policy can be loaded.", [[{}, Number(policy !== undefined)]]],
    [
      "daemon_missing",
      "1 if a daemon has died or stopped, and no timer has taken over.",
      [[{}, Number(!!status.missingDaemon)]],
    ],
    [
      "trouble",
      "1 for each open trouble of the host or of heal itself.",
      Object.keys(state.troubles).map((kind) => [{ kind }, 1]),
    ],
    [
      "pause_expiry_timestamp_seconds",
      "When a pause ends. Without a service, that of the whole host.",
      [...pauses].map(([service, untilMs]) => [{ service }, seconds(untilMs)]),
    ],
    ["undelivered_messages", "Messages that wait in the outbox.", [[{}, status.undelivered]]],
    [
      "running_jobs",
      "Jobs under watch.",
      [[{}, jobs.running.filter(({ standing }) => standing !== "lost").length]],
    ],
    ["rules_awaiting_review", "Rules and candidates that wait for a person.", [[{}, rules.length]]],
  ];
}

function seconds(ms: number | undefined): number | undefined {
  return ms === undefined ? undefined : ms / 1000;
}

function familyText([name, help, samples]: Family): string {
  const type = name.endsWith("_total") ? "counter" : "gauge";
  const lines = samples.flatMap(([labels, value]) =>
    value === undefined ? [] : [`heal_${name}${labelsText(labels)} ${value}\n`],
  );
  return lines.length === 0
    ? ""
    : `# HELP heal_${name} ${help}\n# TYPE heal_${name} ${type}\n${lines.join("")}`;
}

function labelsText(labels: Record<string, string>): string {
  const pairs = Object.entries(labels)
    .filter(([, value]) => value !== "")
    .map(([key, value]) => `${key}="${value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`);
  return pairs.length > 0 ? `{${pairs.join(",")}}` : "";
}
