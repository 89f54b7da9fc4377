import type { Channel } from "../model/channel.ts";
import type { ChannelInput } from "./schema/channels.ts";

export function buildChannel(input: ChannelInput): Channel {
  return { ...input, headers: input.headers ?? {} };
}
