import type { Container, EngineEvent, Snapshot } from "../model/container.ts";
import type { ContainerHistory, Ending, ServiceHistory } from "../model/diagnosis.ts";
import type { UnfinishedAction } from "../model/state.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import { eventsOfRun, isOwnRestart, longestStopMs } from "./container-history.ts";
import type { Subject } from "./roster.ts";
import { afterSetBack, liesAhead } from "./set-back.ts";

export interface DownFacts {
  container: Container;
  sighting: ContainerHistory;
  /** The stop signal that earlier looks had seen in this run. */
  earlierStopAtMs?: number;
  snapshot: Snapshot;
  completes: Subject["completes"];
  unfinished?: UnfinishedAction;
  hostCommand?: ServiceHistory["hostCommand"];
}

const SIGNAL_EXIT_BASE = 128;
const STOP_LIKE_CODES = [0, 137, 143];
/** SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV, which no stop sends. */
const FAULT_CODES = [132, 134, 135, 136, 139];
/** The longest that an engine takes from its first stop to making its network. */
const ENGINE_START_MS = 5 * MINUTE;
const ENGINE_LOST_IT = 255;
const STOP_SLACK_MS = 5 * SECOND;
/** How near a shutdown must be to heal's last look, or to the engine's next start, to be believed. */
const NEAR_SHUTDOWN_MS = 10 * MINUTE;

const crash = (reason: string): Ending => ({ cause: "crash", reason });
const stopped = (how: string): Ending => ({ cause: "stopped", reason: `stopped by an operator (${how})` });

/** Why a container is down. Exit codes do not show intent, so the strongest evidence goes first. */
export function judgeEnding(facts: DownFacts): Ending {
  const { container, sighting, unfinished, completes } = facts;
  if (completes === "yes" && container.exitCode === 0 && !container.startError) return completed();
  if (sighting.ending) return sighting.ending;
  // After a power loss, the engine dates the exit by its own next start.
  const stoppedAtMs = (wasLostWithEngine(facts) && sighting.stopSignalAtMs) || container.finishedAtMs;
  if (isOwnRestart(container, unfinished, stoppedAtMs ?? 0)) {
    if (liesAhead(unfinished?.atMs ?? 0, container.finishedAtMs ?? 0) && !wasLostWithEngine(facts))
      return {
        cause: "undecided",
        reason: "stopped by heal's restart or by a person, while the clock was set back",
      };
    return {
      cause: "interrupted",
      reason: "heal's restart was cut short after it had stopped the container",
    };
  }
  if (container.startError) return crash(`failed to start: ${container.startError}`);
  const ending =
    fromEngineCrash(facts) ??
    fromPodman(facts) ??
    afterSetBack(container, facts.snapshot) ??
    fromEvents(facts) ??
    fromCircumstances(facts) ??
    fromExitCode(facts);
  return ending.cause === "stopped" && stoppedDuringRemedy(facts)
    ? {
        cause: "undecided",
        reason: "stopped while one of heal's remedies ran, by that remedy or by a person",
      }
    : ending;
}

function stoppedDuringRemedy({ container, sighting, hostCommand }: DownFacts): boolean {
  const atMs = sighting.stopSignalAtMs ?? container.finishedAtMs ?? 0;
  return !!hostCommand && atMs >= hostCommand.fromMs && atMs <= hostCommand.untilMs;
}

/** After a crash, the next engine stops the containers that it finds, before it makes its network or takes any request. */
function fromEngineCrash({ container, earlierStopAtMs, snapshot }: DownFacts): Ending | undefined {
  const { engineStartedAtMs = 0, atMs: nowMs } = snapshot;
  const isDuringStart = (atMs: number): boolean =>
    atMs < engineStartedAtMs && engineStartedAtMs - atMs < ENGINE_START_MS;
  const events = eventsOfRun(container, snapshot);
  // A run that this engine began, or an engine that starts in the future, means that the clock was set back.
  const isFromBefore =
    (container.startedAtMs ?? 0) < engineStartedAtMs && !events.some(({ action }) => action === "start");
  if (!isFromBefore || engineStartedAtMs > nowMs + STOP_SLACK_MS) return undefined;
  const stops = events.filter(({ action }) => action === "kill" || action === "stop");
  // An operator's stop that an earlier look saw begin stays one.
  const wasStopping = earlierStopAtMs !== undefined && earlierStopAtMs < (stops[0]?.atMs ?? 0);
  if (stops.length === 0 || !stops.every(({ atMs }) => isDuringStart(atMs)) || wasStopping) return undefined;
  return { cause: "interrupted", reason: "it was running when the engine crashed" };
}

/** Podman's events show no stop. Its own API does, until the next boot. */
function fromPodman(facts: DownFacts): Ending | undefined {
  const { stoppedByUser, exitCode, oomKilled, startedAtMs = 0, finishedAtMs = 0 } = facts.container;
  const { engineStartedAtMs } = facts.snapshot;
  if (stoppedByUser === undefined) return undefined;
  if (stoppedByUser === true || facts.sighting.stopSignalAtMs) return stopped("podman stop or kill");
  if (oomKilled) return outOfMemory();
  if (looksCompleted(facts)) return completed();
  if (FAULT_CODES.includes(exitCode)) return endedByItself(facts.container);
  if (stoppedByUser === false) {
    if (engineStartedAtMs === undefined) return fromExitCode(facts);
    if (finishedAtMs > engineStartedAtMs) return endedByItself(facts.container);
    // After a power cut, no end of its last run is on record.
    if (finishedAtMs < startedAtMs || endedWithEngine(facts))
      return { cause: "interrupted", reason: "it was running when the host went down" };
  }
  return {
    cause: "undecided",
    reason: `exited with code ${exitCode}, and this Podman does not show whether someone stopped it`,
  };
}

function fromEvents(facts: DownFacts): Ending | undefined {
  const { container, snapshot, sighting } = facts;
  const events = eventsOfRun(container, snapshot);
  const endedAtMs = container.finishedAtMs ?? 0;
  const stopBeganMs = Math.max(
    container.startedAtMs ?? 0,
    endedAtMs - container.stopTimeoutMs - STOP_SLACK_MS,
  );
  if (events.some(({ action }) => action === "stop")) return stopped("docker stop");
  if (sighting.stopSignalAtMs && endedAtMs - sighting.stopSignalAtMs < longestStopMs(container)) {
    return stopped("docker stop or kill");
  }
  if (!events.some(({ action }) => action === "die") || snapshot.history.completeSinceMs > stopBeganMs) {
    return undefined;
  }
  if (wasStoppedInBackOff(container, events)) return leftDown(container);
  if (events.some(({ action, atMs }) => action === "oom" && atMs >= endedAtMs - STOP_SLACK_MS))
    return outOfMemory();
  if (looksCompleted(facts)) return completed();
  return endedByItself(container);
}

function endedByItself({ exitCode }: Container): Ending {
  return crash(exitCode === 0 ? "exited by itself with code 0" : `crashed with exit code ${exitCode}`);
}

/** The log has the whole run, with nothing that would keep Docker from restarting it. So a stop has, though it may not show yet. */
function wasStoppedInBackOff(container: Container, events: EngineEvent[]): boolean {
  return (
    container.restartCount > 0 &&
    isRestartDue(container) &&
    events[0]?.action === "start" &&
    !events.some(({ action }) => action === "kill" || action === "update")
  );
}

function isRestartDue({ restartPolicy: { name, maxRetries }, restartCount, exitCode }: Container): boolean {
  if (name !== "on-failure") return name === "always" || name === "unless-stopped";
  return exitCode !== 0 && (maxRetries === 0 || restartCount < maxRetries);
}

function wasLostWithEngine({ container: { exitCode, finishedAtMs = 0 }, snapshot }: DownFacts): boolean {
  return exitCode === ENGINE_LOST_IT && Math.abs(finishedAtMs - (snapshot.engineStartedAtMs ?? 0)) < MINUTE;
}

function endedAsEngineStarted({ container: { finishedAtMs = 0 }, sighting, snapshot }: DownFacts): boolean {
  const leadMs = (snapshot.engineStartedAtMs ?? 0) - finishedAtMs;
  return sighting.runningAtMs !== undefined && leadMs > 0 && leadMs < 3 * STOP_SLACK_MS;
}

function fromCircumstances(facts: DownFacts): Ending | undefined {
  const { container, sighting } = facts;
  const { exitCode, restartCount, restartPolicy } = container;
  if (wasLostWithEngine(facts))
    return { cause: "interrupted", reason: "it was running when the host or the engine went down" };
  // This outranks an OOM kill: Docker restarts after those too, so someone stopped it during the back-off.
  const dockerWouldRestart = restartPolicy.name === "always" || restartPolicy.name === "unless-stopped";
  if (dockerWouldRestart && !sighting.signalled)
    return endedAsEngineStarted(facts)
      ? {
          cause: "undecided",
          reason: "stopped just as the engine started, by the engine after a crash or by a person",
        }
      : leftDown(container);
  if (container.oomKilled && exitCode === SIGNAL_EXIT_BASE + 9) return outOfMemory();
  if (endedWithEngine(facts))
    return { cause: "interrupted", reason: "it was running before the engine restarted" };
  if (restartPolicy.name === "on-failure" && exitCode !== 0 && !sighting.signalled) {
    return isRestartDue(container)
      ? leftDown(container)
      : crash(`crashed with exit code ${exitCode}, and Docker has used its ${restartCount} retries`);
  }
  return sighting.runningAtMs === undefined && looksCompleted(facts) ? completed() : undefined;
}

function fromExitCode({ container: { exitCode, stopSignal } }: DownFacts): Ending {
  if (!STOP_LIKE_CODES.includes(exitCode) && exitCode !== SIGNAL_EXIT_BASE + stopSignal) {
    return crash(`crashed with exit code ${exitCode}`);
  }
  return {
    cause: "undecided",
    reason: `exited with code ${exitCode}, and the engine no longer shows whether someone stopped it`,
  };
}

function endedWithEngine({ container, sighting, snapshot }: DownFacts): boolean {
  const { engineStartedAtMs } = snapshot;
  const { runningAtMs } = sighting;
  const { finishedAtMs } = container;
  if (!engineStartedAtMs || !runningAtMs || !finishedAtMs || finishedAtMs > engineStartedAtMs) return false;
  // A clock that was set back dates an end before the engine's start too, and leaves one of these signs.
  const inThisEngineRun =
    (container.startedAtMs ?? 0) > engineStartedAtMs ||
    eventsOfRun(container, snapshot).some(({ action }) => action === "die");
  if (inThisEngineRun || engineStartedAtMs > snapshot.atMs + STOP_SLACK_MS) return false;
  // A shutdown signals all containers at once. One that outlived this one by more than its own
  // stop timeout shows that the shutdown had not begun yet.
  const outlived = [...snapshot.inspected.values()].some(
    ({ finishedAtMs: otherMs = 0, stopTimeoutMs }) =>
      otherMs <= engineStartedAtMs && otherMs - stopTimeoutMs - STOP_SLACK_MS > finishedAtMs,
  );
  return (
    !outlived && Math.min(finishedAtMs - runningAtMs, engineStartedAtMs - finishedAtMs) < NEAR_SHUTDOWN_MS
  );
}

function looksCompleted({ container, completes }: DownFacts): boolean {
  return completes === "maybe" && container.exitCode === 0 && !container.health;
}

function leftDown({ restartPolicy }: Container): Ending {
  return stopped(`restart policy ${restartPolicy.name} left it down`);
}

function completed(): Ending {
  return { cause: "completed", reason: "ran to completion" };
}

function outOfMemory(): Ending {
  return crash("killed for lack of memory (OOM)");
}
