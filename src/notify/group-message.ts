import type { Channel } from "../model/channel.ts";
import { fingerprint } from "../model/fingerprint.ts";
import type { Message, MessageEvent } from "../model/message.ts";
import { listed, oneLine } from "../model/text.ts";
import type { Group } from "./grouping.ts";

const HEADLINES: Record<MessageEvent, (services: string) => string> = {
  escalated: (services) => `${services} need a person`,
  reminder: (services) => `${services} still need a person`,
  resolved: (services) => `All clear for ${services}`,
  healed: (services) => `${services} have recovered`,
  notice: (services) => `Notices about ${services}`,
};

/** A little under what the channel takes. Apprise and a webhook's chat may end at Discord. */
const ROOM_BYTES: Record<Channel["type"], number> = {
  discord: 1900,
  apprise: 1900,
  webhook: 1900,
  slack: 3900,
  telegram: 3900,
  ntfy: 3900,
  pagerduty: 60_000,
  alertmanager: 60_000,
  email: 200_000,
};

const NAMES_BYTES = 400;
const SEE_THE_REST = "Every message in full: heal log";

interface Part {
  service: string;
  lines: string[];
}

/** The one message that stands for a group. */
export function messageFor(channel: Channel, group: Group): Message {
  const first = group[0].message;
  if (group.length === 1) return first;
  const messages = group.map(({ message }) => message);
  const services = [...new Set(messages.map(({ service }) => service ?? ""))];
  const { audit } = messages.at(-1) ?? first;
  const headline =
    services.length > 1
      ? `${HEADLINES[first.event](`${services.length} services`)}: ${namesOf(services)}`
      : `${messages.length} messages about ${first.service}`;
  const framed = (body: string): string =>
    `[${first.host}] ${headline}\n\n${body}${audit ? `\naudit ${audit}` : ""}`;
  const fits = (body: string): boolean => Buffer.byteLength(framed(body)) <= ROOM_BYTES[channel.type];
  return {
    ...first,
    // A group that has grown since its last try is another message, which a receiver must not drop as a repeat.
    id: fingerprint(messages.map(({ id }) => id).join()),
    service: services.length > 1 ? null : first.service,
    text: framed(bodyOf(messages.map(partOf), fits)),
    audit,
    grouped: messages.map(({ id, incident, service }) => ({ id, incident, service })),
  };
}

function partOf({ service, host, text, audit }: Message): Part {
  const lines = text.replace(`[${host}] `, "").split("\n");
  return { service: service ?? "", lines: audit ? lines.slice(0, -1) : lines };
}

/** Says as much as fits: every message, else one of each cause, else only its cause and its next step. */
function bodyOf(parts: Part[], fits: (body: string) => boolean): string {
  const whole = parts.map(({ lines }) => lines.join("\n")).join("\n\n");
  if (fits(whole)) return whole;
  const causes = byCause(parts);
  const ended = (blocks: string[]): string => [...blocks, SEE_THE_REST].join("\n\n");
  const full = ended(causes.map((alike) => blockOf(alike, (lines) => lines)));
  if (fits(full)) return full;
  const shown: string[] = [];
  const more = (count: number): string[] => (count > 0 ? [`And ${count} more with other causes.`] : []);
  let left = parts.length;
  for (const alike of causes) {
    const block = blockOf(alike, brief);
    if (!fits(ended([...shown, block, ...more(left - alike.length)]))) break;
    shown.push(block);
    left -= alike.length;
  }
  return ended([...shown, ...more(left)]);
}

/** Messages whose first lines differ only in the service's name and in times. */
function byCause(parts: Part[]): Part[][] {
  const causes = new Map<string, Part[]>();
  for (const part of parts) {
    const cause = (part.lines[0] ?? "")
      .replaceAll(part.service, "")
      .replace(/(?: ?\b[\d.]+(?:ms|[smhd])\b)+/g, "");
    const alike = causes.get(cause) ?? [];
    alike.push(part);
    causes.set(cause, alike);
  }
  return [...causes.values()];
}

function blockOf([first, ...others]: Part[], choose: (lines: string[]) => string[]): string {
  const likewise = others.length > 0 ? [`Likewise: ${namesOf(others.map(({ service }) => service))}`] : [];
  return [...choose(first?.lines ?? []), ...likewise].join("\n");
}

function brief([cause = "", ...rest]: string[]): string[] {
  return [cause, ...rest.filter((line) => line.startsWith("Next: "))].map((line) => oneLine(line, 250));
}

function namesOf(services: string[]): string {
  let bytes = 0;
  const fitting = services.filter((name) => {
    bytes += name.length + 2;
    return bytes <= NAMES_BYTES;
  });
  return listed(services, Math.max(1, fitting.length));
}
