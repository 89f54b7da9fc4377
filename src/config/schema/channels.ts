import * as z from "zod/mini";
import { MESSAGE_EVENTS } from "../../model/message.ts";
import { hinted, nonEmptyList, optional, required, serviceNames } from "./fields.ts";
import { headers, url } from "./http.ts";

const filter = {
  events: optional(
    nonEmptyList(z.enum(MESSAGE_EVENTS), "Write it like `[escalated, resolved]`, or remove the key."),
    "The events to send. Default: everything but first-try cures.",
  ),
  services: optional(serviceNames, "Send only what concerns these services, or heal itself. Default: all."),
};

const webhook = z.strictObject({
  type: z.literal("webhook").check(z.describe("Posts each message as JSON.")),
  url: required(url, "Where to post."),
  headers: optional(headers, "Request headers."),
  ...filter,
});

export const channel = hinted(
  z.discriminatedUnion("type", [webhook]),
  "a block with the channel's `type`",
  'Write it like `{ type: webhook, url: "${HEAL_WEBHOOK}" }`.',
);

export type ChannelInput = z.output<typeof channel>;
