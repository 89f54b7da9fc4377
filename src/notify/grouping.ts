// Which of a channel's messages go as one, and how long they wait for each other.
import type { Channel } from "../model/channel.ts";
import type { Message } from "../model/message.ts";
import type { OutboxEntry } from "../model/state.ts";
import { SECOND } from "../model/time.ts";
import { keyOf } from "./outbox.ts";

/** Entries of one event that are sent as one message. */
export type Group = [OutboxEntry, ...OutboxEntry[]];

/** Messages wait until none has come for `quietMs`, and never longer than `mostMs`. */
const WAITS = {
  lone: { quietMs: SECOND / 2, mostMs: SECOND / 2 },
  several: { quietMs: 2 * SECOND, mostMs: 5 * SECOND },
  // `compose down` stops one service after another, and gives each ten seconds.
  notices: { quietMs: 12 * SECOND, mostMs: 60 * SECOND },
};

/** From this many services on, a plain webhook too gets one post, which lists each incident. */
const FLOOD = 5;

/** These receivers close by its id what a message has opened, so they get one message for each incident. */
function pairsById(channel: Channel, services: number): boolean {
  if (channel.type === "webhook") return channel.textKey === undefined && services < FLOOD;
  return channel.type === "pagerduty" || channel.type === "alertmanager";
}

/** What heal says of itself, such as the digest, always stands alone. */
function mayJoin(channel: Channel, { message, failures }: OutboxEntry, services: number): boolean {
  // One that the receiver rejects while it takes others must not take those down with it.
  if (message.service === null || failures?.[keyOf(channel)]?.overtaken) return false;
  return message.event === "notice" || !pairsById(channel, services);
}

/** What a message is about. The messages of one subject never change their order. */
export function subjectOf({ service, incident }: Message): string {
  return service ?? incident;
}

/** A message joins the latest group of its event, unless that would put it before an earlier one of its subject. */
export function groupsOf(channel: Channel, backlog: OutboxEntry[]): Group[] {
  const groups: Group[] = [];
  const latestOfKind = new Map<string, number>();
  const latestOfSubject = new Map<string, number>();
  const servicesOf = new Map<string, Set<string | null>>();
  for (const { message } of backlog)
    servicesOf.set(message.event, (servicesOf.get(message.event) ?? new Set()).add(message.service));
  for (const entry of backlog) {
    const services = servicesOf.get(entry.message.event)?.size ?? 0;
    const subject = subjectOf(entry.message);
    const hasFailed = entry.failures?.[keyOf(channel)] !== undefined;
    const kind = mayJoin(channel, entry, services) ? `${entry.message.event} ${hasFailed}` : entry.message.id;
    let at = latestOfKind.get(kind);
    if (at === undefined || at < (latestOfSubject.get(subject) ?? 0)) at = groups.push([entry]) - 1;
    else groups[at]?.push(entry);
    latestOfKind.set(kind, at);
    latestOfSubject.set(subject, at);
  }
  return groups;
}

/** How much longer the backlog waits for messages that may belong with it. An urgent one takes the earlier ones along. */
export function gatheringMs(backlog: Message[], nowMs: number): number {
  if (backlog.some(({ service }) => service === null)) return 0;
  const urgent = backlog.filter(({ event }) => event !== "notice");
  const waiting = urgent.length > 0 ? urgent : backlog;
  const { quietMs, mostMs } = WAITS[urgent.length > 1 ? "several" : urgent.length > 0 ? "lone" : "notices"];
  const [firstMs, lastMs] = [waiting[0]?.atMs ?? 0, waiting.at(-1)?.atMs ?? 0];
  // A clock that was set back must not hold a message up.
  if (lastMs > nowMs) return 0;
  return Math.max(0, Math.min(lastMs + quietMs, firstMs + mostMs) - nowMs);
}
