import type { Channel } from "../model/channel.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { Message } from "../model/message.ts";
import type { OutboxEntry, State } from "../model/state.ts";
import { DAY } from "../model/time.ts";

export interface Addressees {
  channels: Channel[];
  policyFile?: string;
}

/** For each channel, so that a dead one's backlog costs the others nothing. */
export const CAPACITY = 2000;

const keys = new WeakMap<Channel, string>();

/** Names a channel in the state without giving away its address. */
export function keyOf(channel: Channel): string {
  const { events: _events, services: _services, ...address } = channel;
  const key = keys.get(channel) ?? `${address.type}-${fingerprint(JSON.stringify(address))}`;
  keys.set(channel, key);
  return key;
}

export function wants({ events, services }: Channel, { event, service, routine }: Message): boolean {
  if (services && service !== null && !services.includes(service)) return false;
  return events ? events.includes(event) : !routine;
}

export function enqueue(state: State, message: Message, addressees: Addressees): void {
  const takers = addressees.channels.filter((channel) => wants(channel, message));
  const origin = { policyFile: addressees.policyFile, owed: takers.map(keyOf) };
  state.outbox.push({ message, origin, settled: [] });
  if (state.outbox.length <= CAPACITY) return;
  for (const channel of takers) {
    const backlog = backlogOf(channel, state, addressees);
    if (backlog.length > CAPACITY) leastNeeded(backlog)?.settled.push(keyOf(channel));
  }
  prune(state, addressees, message.atMs);
}

/** A call for help that still stands, and an all-clear, are the last to go. */
function leastNeeded(backlog: OutboxEntry[]): OutboxEntry | undefined {
  const lesser = backlog.find(({ message: { event } }) => event !== "escalated" && event !== "resolved");
  if (lesser) return lesser;
  const over = new Set(
    backlog.flatMap(({ message }) => (message.event === "resolved" ? message.incident : [])),
  );
  return backlog.find(({ message }) => over.has(message.incident)) ?? backlog[0];
}

/** What the channel is owed, oldest first. */
export function backlogOf(channel: Channel, { outbox }: State, { policyFile }: Addressees): OutboxEntry[] {
  const key = keyOf(channel);
  return outbox.filter(
    ({ message, origin, settled }) =>
      (origin.policyFile === policyFile ? wants(channel, message) : origin.owed.includes(key)) &&
      !settled.includes(key),
  );
}

/**
 * Drops what has reached all its channels. For this policy's messages those are today's, so a mended
 * address gets what the broken one missed. Another policy's are left to it, for a week.
 */
export function prune(state: State, { channels, policyFile }: Addressees, nowMs: number): void {
  state.outbox = state.outbox.filter(({ message, origin, settled }) =>
    origin.policyFile === policyFile
      ? channels.some((channel) => wants(channel, message) && !settled.includes(keyOf(channel)))
      : nowMs - message.atMs < 7 * DAY && origin.owed.some((key) => !settled.includes(key)),
  );
  for (const key of Object.keys(state.channels))
    if (!channels.some((channel) => keyOf(channel) === key)) delete state.channels[key];
}
