import { type Attempt, type Incident, isWanted } from "../model/incident.ts";
import type { Policy } from "../model/policy.ts";
import type { DaemonSign } from "../model/process.ts";
import { isWell, type ServiceState, type Stop } from "../model/report.ts";
import type { ServiceRecord } from "../model/state.ts";
import { type ChannelRecord, incidentsOf, type Pause, recordOf, type State } from "../model/state.ts";
import { formatSpan, HOUR } from "../model/time.ts";
import { repairsLeft } from "./budget.ts";
import { holdOn } from "./holds.ts";
import { failedAtMs } from "./life-cycle.ts";
import { projectService } from "./projects.ts";
import { excusedUntilMs, hasGoneQuiet } from "./quiet.ts";
import { isStale, missingDaemon, type Watching } from "./staleness.ts";
import { attemptsNow, flappingText, nextCommand } from "./wording.ts";

const BLOCKED =
  "heal cannot write its state directory, so it repairs nothing, and all of this is from before that.";

export interface ServiceStatus {
  name: string;
  state: ServiceState;
  reason: string;
  seenAtMs?: number;
  /** Unset without a valid policy. */
  budget?: { left: number; perHour: number };
}

export interface IncidentStatus extends Pick<Incident, "state" | "next" | "ack"> {
  id: string;
  service?: string;
  reason: string;
  openedAtMs: number;
  attempts: Attempt[];
  /** Why heal stopped, once it has. */
  stopped?: string;
  affected: string[];
}

export interface LoopStatus {
  name: string;
  finishedAtMs?: number;
  goodAtMs?: number;
  stop?: Stop;
  failedSinceGood: number;
  quiet: boolean;
}

export interface Status {
  ok: boolean;
  /** Set where a daemon is gone and nothing has taken over. */
  missingDaemon?: DaemonSign;
  services: ServiceStatus[];
  incidents: IncidentStatus[];
  pauses: Pause[];
  loops: LoopStatus[];
  undelivered: number;
  brokenChannels: Required<Pick<ChannelRecord, "name" | "failure">>[];
  damage: string[];
  /** What the slow pass has to say of the host. */
  notes: string[];
}

/** How the host stood at the last runs. `running` names the loops that are at work now. */
export function statusOf(
  state: State,
  policy: Policy | undefined,
  running: string[],
  nowMs: number,
  daemon?: DaemonSign,
  /** The state directory cannot be written, so the state shows the past. */
  isBlocked = false,
): Status {
  const incidents = openIncidents(state, nowMs);
  const loops = Object.entries(state.loops).map(([name, record]) => ({
    name,
    finishedAtMs: record.finishedAtMs.at(-1),
    goodAtMs: record.goodAtMs,
    stop: record.stop,
    failedSinceGood: record.failedSinceGood,
    quiet: hasGoneQuiet(name, record, nowMs, excusedUntilMs(name, running, nowMs)),
  }));
  // A daemon's sign of life is a write too, and starting it again would not help.
  const sign = isBlocked && daemon?.state === "silent" ? undefined : daemon;
  const watching = {
    daemon: missingDaemon(sign, state.loops.watch, nowMs),
    isScheduled: !state.loops.watch?.byHand && loops.some(({ name, quiet }) => name === "watch" && !quiet),
    blindSinceMs: isBlocked ? nowMs : failedAtMs(state.troubles.engine),
  };
  return {
    missingDaemon: watching.daemon,
    ok:
      !watching.daemon &&
      !isBlocked &&
      incidents.length === 0 &&
      !loops.some(({ quiet }) => quiet) &&
      state.damage.length === 0,
    services: servicesOf(state, policy, watching, nowMs),
    incidents,
    pauses: state.pauses.filter(({ untilMs }) => untilMs > nowMs),
    loops,
    undelivered: state.outbox.length,
    brokenChannels: Object.values(state.channels).flatMap(({ name, failure }) =>
      failure ? [{ name, failure }] : [],
    ),
    damage: isBlocked ? [...state.damage, BLOCKED] : state.damage,
    notes: state.advice,
  };
}

function servicesOf(
  state: State,
  policy: Policy | undefined,
  watching: Watching,
  nowMs: number,
): ServiceStatus[] {
  const declared = new Map(policy?.services.map((service) => [service.name, service]));
  // Another policy may share the state. What it has not looked at for an hour, it has probably given up.
  const isCurrent = ({ last, ...record }: ServiceRecord): boolean =>
    !!last &&
    (!policy ||
      last.policyFile === policy.file ||
      nowMs - last.atMs < HOUR ||
      incidentsOf(record).length > 0);
  const seen = [...state.services].filter(([, record]) => isCurrent(record)).map(([name]) => name);
  return [...new Set([...declared.keys(), ...seen])].map((name) => {
    const { last: seen, advice = [] } = recordOf(state, name);
    const isUp = isWell(seen?.state);
    const found =
      seen && isUp && advice.length > 0
        ? { ...seen, state: "degraded" as const, reason: advice.join("; ") }
        : seen;
    const last = found && isStale(found.atMs, watching, nowMs) ? outdated(found, nowMs) : found;
    const hold = policy && holdOn(name, policy, state, nowMs);
    const perHour = policy && (declared.get(name) ?? projectService(policy, name) ?? policy.defaults).perHour;
    return {
      name,
      state: hold ? "held" : (last?.state ?? "unknown"),
      reason: hold ? heldReason(hold, last) : (last?.reason ?? "no pass has looked at it yet"),
      seenAtMs: last?.atMs,
      budget:
        perHour === undefined ? undefined : { left: repairsLeft({ name, perHour }, state, nowMs), perHour },
    };
  });
}

type LastLook = NonNullable<ServiceRecord["last"]>;

/** Bad news stands until a look says otherwise. Good news does not. */
function outdated(last: LastLook, nowMs: number): LastLook {
  if (!["healthy", "healed", "degraded", "starting"].includes(last.state)) return last;
  return {
    ...last,
    state: "unknown",
    reason: `not looked at for ${formatSpan(nowMs - last.atMs)}; its state then: ${last.state}`,
  };
}

/** A hold must not hide that the service is down. */
function heldReason(hold: string, last: LastLook | undefined): string {
  if (last?.state === "failing") return `${hold} (${last.reason})`;
  return last?.reason.startsWith(hold) ? last.reason : hold;
}

/** The incidents that a person is shown. */
export function problemsOf(record: ServiceRecord): Incident[] {
  return incidentsOf(record).filter((each) => !isWanted(each));
}

function openIncidents(state: State, nowMs: number): IncidentStatus[] {
  const statusOf = (incident: Incident, service?: string): IncidentStatus => {
    const { id, state, reason, openedAtMs, told, affected, next, ack, soundSinceMs } = incident;
    const hasStopped = state === "escalated" || state === "waiting";
    const now = soundSinceMs ? flappingText(reason) : reason;
    return {
      id,
      state,
      service,
      reason: now,
      openedAtMs,
      attempts: attemptsNow(incident),
      stopped: hasStopped ? told : undefined,
      affected,
      next: service ? nextCommand(service, incident) : next,
      ack: ack && nowMs < ack.untilMs ? ack : undefined,
    };
  };
  return [
    ...Object.values(state.troubles).map((trouble) => statusOf(trouble)),
    ...[...state.services].flatMap(([service, record]) =>
      problemsOf(record).map((each) => statusOf(each, service)),
    ),
  ];
}
