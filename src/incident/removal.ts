import type { EngineEvent, Snapshot } from "../model/container.ts";
import type { ContainerHistory, Ending, ServiceHistory } from "../model/diagnosis.ts";
import { COMPOSE_PROJECT } from "../model/labels.ts";
import type { Selector } from "../model/policy.ts";
import type { State } from "../model/state.ts";
import { editRecord } from "../model/state.ts";
import { HOUR, SECOND } from "../model/time.ts";
import { isAside, isComposeReplica, isStandIn, selects } from "./selection.ts";

/** In the place of a container's `exit`, once the verdict is about its removal. */
export const REMOVED = "removed";
const SIGKILL = 9;
/** Without its event, a removal is dated by the look that finds it, which comes a little after a deploy. */
const FIRST_LOOK_MS = 10 * SECOND;

export interface RemovalFacts {
  selector: Selector;
  snapshot: Snapshot;
  memory: ServiceHistory;
  /** The ids of the containers that `compose down` leaves behind. */
  sparedByDown?: string[];
}

/** Notes when a deploy command of heal's ran. While it still runs, `untilMs` is unset. */
export function withDeploy(memory: ServiceHistory, fromMs: number, untilMs = fromMs + HOUR): ServiceHistory {
  return { ...memory, deploy: { fromMs, untilMs } };
}

/** A deploy command may remove any service's containers, whichever it was run for. */
export function noteDeploy(state: State, fromMs: number, untilMs?: number): void {
  for (const [name, { memory }] of state.services)
    editRecord(state, name).memory = withDeploy(memory, fromMs, untilMs);
}

/** A deploy whose heal has died is over, so a later removal is no longer its doing. */
export function endDeploys(state: State, nowMs: number): void {
  for (const [name, { memory }] of state.services)
    if (memory.deploy && memory.deploy.untilMs > nowMs)
      editRecord(state, name).memory = withDeploy(memory, memory.deploy.fromMs, nowMs);
}

/** The runs that an operator has stopped, whether or not their containers are still there. */
export function stoppedRuns({ sightings = {} }: ServiceHistory, containers: { id: string }[]): string[] {
  return Object.entries(sightings)
    .filter(
      ([id, { ending, removal }]) =>
        ending?.cause === "stopped" && (removal || containers.some((each) => each.id === id)),
    )
    .map(([, { run }]) => run);
}

/**
 * Judges a container that its service has lost. With an `ending` it was taken down on purpose, or may have been.
 * Without one it is a deploy that did not finish.
 */
export function judgeRemoval(id: string, known: ContainerHistory, facts: RemovalFacts): ContainerHistory {
  const { selector, snapshot, memory } = facts;
  const own = snapshot.history.events.filter((event) => selects(selector, event) && !isAside(event));
  const cameSince = own.some(
    ({ action, containerId, atMs }) => action === "start" && containerId !== id && atMs > known.seenAtMs,
  );
  if (known.removal?.byDeploy || (known.ending?.exit === REMOVED && !cameSince)) return known;

  const destroyed = own.findLast(({ action }) => action === "destroy");
  const last = own.filter(({ containerId }) => containerId === (destroyed?.containerId ?? id));
  const signal = last.findLast(({ action }) => action === "kill");
  const wasStopped = last.some(({ action, atMs }) => action === "stop" && atMs >= (signal?.atMs ?? 0));
  const removal = known.removal ?? {
    atMs: destroyed?.atMs ?? snapshot.atMs,
    forced: signal?.signal === SIGKILL && !wasStopped,
  };
  const slackMs = destroyed ? 0 : FIRST_LOOK_MS;
  const byDeploy =
    // A stand-in that never passed was removed by heal itself.
    (known.standIn && (memory.passedAtMs ?? 0) < (known.sinceMs ?? 0)) ||
    [memory.deploy, memory.hostCommand].some(
      (span) => span && removal.atMs >= span.fromMs && removal.atMs <= span.untilMs + slackMs,
    );
  const gone = { ...known, ending: undefined, removal: { ...removal, byDeploy } };
  if (byDeploy) return gone;
  const ending: Ending | undefined =
    known.ending?.cause === "stopped" && !cameSince
      ? { cause: "stopped", reason: `${known.ending.reason}, and then removed or renamed` }
      : endOfProject(gone, facts);
  return { ...gone, ending: ending && { ...ending, exit: REMOVED } };
}

function endOfProject(
  { project, removal, seenAtMs }: ContainerHistory,
  { snapshot: { listed, history }, sparedByDown = [] }: RemovalFacts,
): Ending | undefined {
  const belongs = (each: EngineEvent | Snapshot["listed"][number]): boolean =>
    isComposeReplica(each) && each.labels[COMPOSE_PROJECT] === project;
  if (!project || listed.some((each) => belongs(each) && !sparedByDown.includes(each.id))) return undefined;
  const sinceMs = removal?.forced ? removal.atMs : seenAtMs;
  const isStop = (event: EngineEvent): boolean =>
    event.action === "stop" &&
    event.atMs > sinceMs &&
    belongs(event) &&
    !(removal?.forced && isStandIn(event));
  if (history.events.some(isStop))
    return { cause: "stopped", reason: `an operator stopped and removed the Compose project ${project}` };
  return removal?.forced
    ? undefined
    : {
        cause: "undecided",
        reason: `the whole Compose project ${project} was removed, and the engine does not show whether someone took it down`,
      };
}
