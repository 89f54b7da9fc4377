import type { Channel } from "../model/channel.ts";
import type { MessageEvent } from "../model/message.ts";
import type { ChannelInput } from "./schema/channels.ts";

export function buildChannel(input: ChannelInput): Channel {
  switch (input.type) {
    case "webhook": {
      const { text_key: textKey, ...rest } = input;
      return { ...rest, headers: input.headers ?? {}, textKey };
    }
    case "telegram": {
      const { chat_id: chatId, ...rest } = input;
      return { ...rest, chatId };
    }
    case "pagerduty": {
      const { routing_key: routingKey, ...rest } = input;
      return { ...rest, routingKey };
    }
    case "email":
      return { ...input, to: [input.to].flat() };
    case "alertmanager": {
      const { headers = {}, labels = {}, events } = input;
      return { ...input, headers, labels, events: events && withUpkeep(events) };
    }
    case "apprise":
      return { ...input, urls: input.urls === undefined ? undefined : [input.urls].flat() };
    default:
      return input;
  }
}

/** An alert that is not renewed expires, which Alertmanager reports as an all-clear. */
function withUpkeep(events: MessageEvent[]): MessageEvent[] {
  const fires = events.includes("escalated") || events.includes("reminder");
  return fires ? [...new Set<MessageEvent>([...events, "reminder", "resolved"])] : events;
}
