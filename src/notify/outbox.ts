import type { Channel } from "../model/channel.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { Message } from "../model/message.ts";
import type { OutboxEntry, State } from "../model/state.ts";

const CAPACITY = 2000;

/** Names a channel in the state without giving away its address. */
export function keyOf({ events: _events, services: _services, ...address }: Channel): string {
  return `${address.type}-${fingerprint(JSON.stringify(address))}`;
}

export function wants({ events, services }: Channel, { event, service, routine }: Message): boolean {
  if (services && service !== null && !services.includes(service)) return false;
  return events ? events.includes(event) : !routine;
}

export function enqueue(state: State, message: Message): void {
  state.outbox.push({ message, settled: [] });
  if (state.outbox.length <= CAPACITY) return;
  // A call for help and its all-clear are the last to go.
  const lesser = state.outbox.findIndex(
    ({ message: { event } }) => event !== "escalated" && event !== "resolved",
  );
  state.outbox.splice(Math.max(0, lesser), 1);
}

/** The oldest message that the channel is owed. It blocks the later ones, so that order is kept. */
export function nextFor(channel: Channel, state: State): OutboxEntry | undefined {
  const key = keyOf(channel);
  return state.outbox.find(({ message, settled }) => wants(channel, message) && !settled.includes(key));
}

/** Drops what every channel of today's policy has had. A mended address therefore gets what the broken one missed. */
export function prune(state: State, channels: Channel[]): void {
  const keyed = channels.map((channel) => ({ channel, key: keyOf(channel) }));
  state.outbox = state.outbox.filter(({ message, settled }) =>
    keyed.some(({ channel, key }) => wants(channel, message) && !settled.includes(key)),
  );
  for (const key of Object.keys(state.channels))
    if (!keyed.some((each) => each.key === key)) delete state.channels[key];
}
