import { type Container, type EngineEvent, longestOwnStopMs, type Snapshot } from "../model/container.ts";
import type { ContainerHistory, ServiceHistory } from "../model/diagnosis.ts";
import { COMPOSE_PROJECT } from "../model/labels.ts";
import type { UnfinishedAction } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import { whyHeldBack } from "./held-back.ts";
import { recentExits } from "./recycling.ts";
import { isComposeReplica, isStandIn } from "./selection.ts";
import { liesAhead } from "./set-back.ts";

const SIGKILL = 9;
const SIGTERM = 15;
const RESTARTS_KEPT = 5;

export const CRASH_LOOP_WINDOW_MS = 10 * MINUTE;

/** By their order where the log has the run's start, since times mislead once the clock has been set back. */
export function eventsOfRun(container: Container, snapshot: Snapshot): EngineEvent[] {
  const { id, status, startedAtMs = 0 } = container;
  const own = snapshot.history.events.filter(({ containerId }) => containerId === id);
  const [start] = own.filter((event) => isStartOf(container, event)).sort((a, b) => a.atMs - b.atMs);
  if (start) return own.slice(own.indexOf(start));
  // The engine hides a start that lies in the future, but a stop that is under way has to show.
  const endedEarlierRun = ({ action, atMs }: EngineEvent): boolean =>
    (action === "die" || action === "stop") && liesAhead(snapshot.atMs, atMs);
  return status === "running" && liesAhead(startedAtMs, snapshot.atMs)
    ? own.slice(own.findLastIndex(endedEarlierRun) + 1)
    : own.filter(({ atMs }) => atMs >= startedAtMs);
}

function isStartOf({ startedAtMs = 0 }: Container, { action, atMs }: EngineEvent): boolean {
  return action === "start" && atMs >= startedAtMs && atMs - startedAtMs < MINUTE;
}

/** Someone has stopped or paused it lately, or is stopping it. */
export function isBeingHeld(container: Container, snapshot: Snapshot): boolean {
  const isStop = (event: EngineEvent): boolean =>
    (event.action === "stop" || isStopSignal(event, container)) &&
    snapshot.atMs - event.atMs < longestStopMs(container);
  return (
    container.status === "paused" ||
    !!container.stopping ||
    container.stoppedByUser === true ||
    eventsOfRun(container, snapshot).some(isStop)
  );
}

function isStopSignal({ action, signal }: EngineEvent, container: Container): boolean {
  return action === "kill" && (signal === SIGKILL || signal === SIGTERM || signal === container.stopSignal);
}

/** `docker stop -t` may wait far longer than the container's own timeout, and the engine does not show it. */
export function longestStopMs(container: Container): number {
  return Math.max(10 * MINUTE, container.stopTimeoutMs + MINUTE);
}

/** heal's own restart looks exactly like an operator's stop. Only its journal tells them apart. */
export function isOwnRestart(
  container: Container,
  unfinished: UnfinishedAction | undefined,
  atMs: number,
): boolean {
  return (
    unfinished?.action === "restart" &&
    unfinished.run === container.run &&
    atMs - unfinished.atMs < longestOwnStopMs(container) + MINUTE
  );
}

/** What it depends on has come back since these crashes, and no run that began after that has ended yet. */
export function crashedBeforeGrace(
  restartsAtMs: number[],
  { graceFromMs = 0, hostCommand }: ServiceHistory,
  container?: Container,
): boolean {
  // Docker waits up to a minute between two runs, which is too long to wait for a second one.
  if (container?.status === "restarting" && (container.startedAtMs ?? 0) > graceFromMs) return false;
  const isOfRemedy = graceFromMs <= (hostCommand?.untilMs ?? 0);
  const later = restartsAtMs.filter((atMs) => atMs > graceFromMs).length;
  return !isOfRemedy && later < Math.min(2, restartsAtMs.length);
}

/** Adds one look to what is known of a container, noting the events that the engine will soon forget. */
export function sight(
  container: Container,
  snapshot: Snapshot,
  earlier: ContainerHistory | undefined,
): ContainerHistory {
  const sameRun = earlier?.run === container.run ? earlier : undefined;
  const events = eventsOfRun(container, snapshot);
  const signalled = events.some((event) => event.action === "kill" && !isStopSignal(event, container));
  const unpausedAtMs = events.findLast(({ action }) => action === "unpause")?.atMs;
  const stopSignalAtMs =
    lastStopSignal(container, events, sameRun?.stopSignalAtMs) ??
    (container.stopping ? snapshot.atMs : undefined);
  return {
    run: container.run,
    seenAtMs: snapshot.atMs,
    sinceMs: Math.min(sameRun?.sinceMs ?? container.startedAtMs ?? container.createdAtMs, snapshot.atMs),
    runningAtMs: ["running", "restarting"].includes(container.status) ? snapshot.atMs : sameRun?.runningAtMs,
    restartCount: container.restartCount,
    restartsAtMs: recentRestarts(container, snapshot, earlier),
    exits: recentExits(container, snapshot, earlier?.exits),
    pausedAtMs: container.status === "paused" ? snapshot.atMs : (unpausedAtMs ?? sameRun?.pausedAtMs),
    stopSignalAtMs,
    stoppingSinceMs:
      (stopSignalAtMs === sameRun?.stopSignalAtMs && sameRun?.stoppingSinceMs) || stopSignalAtMs,
    signalled: signalled || sameRun?.signalled,
    ending: sameRun?.ending?.exit === container.exit ? sameRun.ending : undefined,
    project: isComposeReplica(container) ? container.labels[COMPOSE_PROJECT] : undefined,
    standIn: isStandIn(container) || undefined,
    heldBack: whyHeldBack(container, snapshot, sameRun?.heldBack),
  };
}

function lastStopSignal(container: Container, events: EngineEvent[], notedMs?: number): number | undefined {
  const [first] = events;
  // While the start was hidden, an earlier run's signal may have been noted. This run's own would be in the log now.
  const isRefuted = first && isStartOf(container, first) && (notedMs ?? 0) < first.atMs;
  return (
    events.findLast((event) => isStopSignal(event, container))?.atMs ?? (isRefuted ? undefined : notedMs)
  );
}

/** The restart count says how often, not when: restarts without events are spread evenly since the last look. */
function recentRestarts(
  container: Container,
  snapshot: Snapshot,
  earlier: ContainerHistory | undefined,
): number[] {
  const { restartCount, createdAtMs, startedAtMs = 0, finishedAtMs = 0 } = container;
  if (restartCount === 0) return [];
  const known = earlier && earlier.restartCount <= restartCount ? earlier : undefined;
  const added = restartCount - (known?.restartCount ?? 0);
  const lastMs = Math.min(Math.max(startedAtMs, finishedAtMs), snapshot.atMs);
  const stepMs = Math.max(0, lastMs - (earlier?.seenAtMs ?? createdAtMs)) / added;
  const estimated = Array.from(
    { length: Math.min(added, RESTARTS_KEPT) },
    (_, back) => lastMs - back * stepMs,
  );
  const died = snapshot.history.events
    .filter(({ containerId, action }) => containerId === container.id && action === "die")
    .map(({ atMs }) => atMs)
    .slice(-restartCount);
  const recent = (times: number[]): number[] =>
    times.filter((atMs) => snapshot.atMs - atMs < CRASH_LOOP_WINDOW_MS).slice(-RESTARTS_KEPT);
  const counted = recent([...(known?.restartsAtMs ?? []), ...estimated.reverse()]);
  return recent(died).length >= counted.length ? recent(died) : counted;
}
