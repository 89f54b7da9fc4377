import { createInterface } from "node:readline";
import type { EngineEvent, EventHistory } from "../model/container.ts";
import { SECOND } from "../model/time.ts";
import { signalNumber } from "./container.ts";

/** The engine keeps this many events, for all containers together. */
const LOG_CAPACITY = 256;
const EXEC_CREATE = "exec_create:";
export const PODMAN_ACTIONS = new Map([
  ["remove", "destroy"],
  ["died", "die"],
]);

interface EventReply {
  Type?: string;
  Action?: string;
  Actor?: { ID?: string; Attributes?: Record<string, string> };
  time?: number;
  timeNano?: number;
  /** Only from Podman. */
  HealthStatus?: string;
}

async function* eventReplies(stream: NodeJS.ReadableStream): AsyncGenerator<EventReply> {
  const health = new Map<string, string>();
  for await (const line of createInterface({ input: stream })) {
    const reply: EventReply | undefined = line.trim()
      ? withHealthChanges(JSON.parse(line), health)
      : undefined;
    if (reply) yield reply;
  }
}

/** Podman logs every run of a healthcheck, with the result in a field. Docker logs changes, with it in the action. */
function withHealthChanges(reply: EventReply, last: Map<string, string>): EventReply | undefined {
  const { Action = "", HealthStatus, Actor: { ID = "" } = {} } = reply;
  if (["start", "remove"].includes(Action)) last.delete(ID);
  if (Action !== "health_status" || !HealthStatus) return reply;
  if (last.get(ID) === HealthStatus) return undefined;
  last.set(ID, HealthStatus);
  return { ...reply, Action: `health_status: ${HealthStatus}` };
}

/** Unset for events that are not about a container's life: networks, images, the runs of healthchecks. */
function toEvent(reply: EventReply, skewMs: number): EngineEvent | undefined {
  const { Type, Action = "", Actor } = reply;
  if (Type !== "container" || Action.startsWith("exec_") || !Actor?.ID) return undefined;
  const labels = Actor.Attributes ?? {};
  return {
    action: PODMAN_ACTIONS.get(Action) ?? Action,
    containerId: Actor.ID,
    name: labels.name ?? "",
    labels,
    atMs: timeOf(reply, skewMs),
    signal: Action === "kill" && labels.signal ? signalNumber(labels.signal) : undefined,
  };
}

export async function* liveEvents(
  stream: NodeJS.ReadableStream,
  skewMs: number,
): AsyncGenerator<EngineEvent> {
  for await (const reply of eventReplies(stream)) {
    const event = toEvent(reply, skewMs);
    if (event) yield event;
  }
  throw new Error("the engine closed the stream");
}

export async function readHistory(stream: NodeJS.ReadableStream, skewMs: number): Promise<EventHistory> {
  const replies: EventReply[] = [];
  for await (const reply of eventReplies(stream)) replies.push(reply);
  const [oldest] = replies;
  // Events that arrive during the read are cut off by `until`, so a full log may look a little short.
  const isFull = oldest && replies.length > LOG_CAPACITY * 0.75;
  return {
    events: replies.flatMap((reply) => toEvent(reply, skewMs) ?? []),
    completeSinceMs: isFull ? timeOf(oldest, skewMs) : 0,
  };
}

/** Of one container's events: the commands that were run in it within `withinMs` of a start. */
export async function readCommands(stream: NodeJS.ReadableStream, withinMs: number): Promise<string[]> {
  const commands: string[] = [];
  let untilMs = 0;
  for await (const reply of eventReplies(stream)) {
    const { Action = "" } = reply;
    if (Action === "start") untilMs = timeOf(reply, 0) + withinMs;
    else if (Action.startsWith(EXEC_CREATE) && timeOf(reply, 0) <= untilMs)
      commands.push(Action.slice(EXEC_CREATE.length).trim());
  }
  return commands;
}

function timeOf({ time = 0, timeNano }: EventReply, skewMs: number): number {
  return (timeNano ? timeNano / 1e6 : time * SECOND) - skewMs;
}
