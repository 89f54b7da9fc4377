import type { Channel } from "../model/channel.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { Message } from "../model/message.ts";
import type { OutboxEntry, State } from "../model/state.ts";
import { DAY } from "../model/time.ts";

export interface Addressees {
  channels: Channel[];
  policyFile?: string;
}

const CAPACITY = 2000;

/** Names a channel in the state without giving away its address. */
export function keyOf({ events: _events, services: _services, ...address }: Channel): string {
  return `${address.type}-${fingerprint(JSON.stringify(address))}`;
}

export function wants({ events, services }: Channel, { event, service, routine }: Message): boolean {
  if (services && service !== null && !services.includes(service)) return false;
  return events ? events.includes(event) : !routine;
}

export function enqueue(state: State, message: Message, { channels, policyFile }: Addressees): void {
  const owed = channels.filter((channel) => wants(channel, message)).map(keyOf);
  state.outbox.push({ message, origin: { policyFile, owed }, settled: [] });
  if (state.outbox.length <= CAPACITY) return;
  // A call for help and its all-clear are the last to go.
  const lesser = state.outbox.findIndex(
    ({ message: { event } }) => event !== "escalated" && event !== "resolved",
  );
  state.outbox.splice(Math.max(0, lesser), 1);
}

/** The oldest message that the channel is owed. It blocks the later ones, so that order is kept. */
export function nextFor(channel: Channel, state: State, { policyFile }: Addressees): OutboxEntry | undefined {
  const key = state.outbox.length > 0 ? keyOf(channel) : "";
  return state.outbox.find(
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
  const keyed = channels.map((channel) => ({ channel, key: keyOf(channel) }));
  state.outbox = state.outbox.filter(({ message, origin, settled }) =>
    origin.policyFile === policyFile
      ? keyed.some(({ channel, key }) => wants(channel, message) && !settled.includes(key))
      : nowMs - message.atMs < 7 * DAY && origin.owed.some((key) => !settled.includes(key)),
  );
  for (const key of Object.keys(state.channels))
    if (!keyed.some((each) => each.key === key)) delete state.channels[key];
}
