import * as z from "zod/mini";
import { MESSAGE_EVENTS } from "../../model/message.ts";
import {
  appriseUrls,
  chatId,
  labels,
  mailbox,
  mailboxes,
  smtpUrl,
  token,
  topicUrl,
} from "./channel-fields.ts";
import { hinted, nonEmptyList, optional, required, serviceNames, text } from "./fields.ts";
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
  text_key: optional(text, "Repeat the text under this JSON key."),
  ...filter,
});

const slack = z.strictObject({
  type: z.literal("slack").check(z.describe("Posts to a Slack channel.")),
  url: required(url, "The incoming webhook's URL."),
  ...filter,
});

const discord = z.strictObject({
  type: z.literal("discord").check(z.describe("Posts to a Discord channel.")),
  url: required(url, "The webhook's URL."),
  ...filter,
});

const telegram = z.strictObject({
  type: z.literal("telegram").check(z.describe("Writes to a Telegram chat as a bot.")),
  token: required(token, "The bot's token."),
  chat_id: required(chatId, "The chat's number, or a public channel's @name."),
  url: optional(url, "The Bot API's base. Default: https://api.telegram.org."),
  ...filter,
});

const ntfy = z.strictObject({
  type: z.literal("ntfy").check(z.describe("Publishes to an ntfy topic.")),
  url: required(topicUrl, "The server's URL, ending in the topic."),
  token: optional(token, "An access token."),
  ...filter,
});

const email = z.strictObject({
  type: z.literal("email").check(z.describe("Sends plain-text mail over SMTP.")),
  url: required(smtpUrl, "The server, as smtp:// or smtps://, with any credentials."),
  from: required(mailbox, "The sender's address."),
  to: required(mailboxes, "The recipient's address, or a list of them."),
  ...filter,
});

const pagerduty = z.strictObject({
  type: z.literal("pagerduty").check(z.describe("Triggers and resolves PagerDuty alerts.")),
  routing_key: required(token, "The key of an Events API v2 integration."),
  url: optional(url, "The Events API's base. Default: https://events.pagerduty.com."),
  ...filter,
});

const alertmanager = z.strictObject({
  type: z.literal("alertmanager").check(z.describe("Fires and resolves alerts in Prometheus Alertmanager.")),
  url: required(url, "Alertmanager's base URL."),
  headers: optional(headers, "Request headers."),
  labels: optional(labels, "Labels to add to each alert."),
  ...filter,
});

const apprise = z.strictObject({
  type: z.literal("apprise").check(z.describe("Hands each message to an Apprise API server.")),
  url: required(url, "The server's /notify/KEY, or its /notify together with `urls`."),
  urls: optional(appriseUrls, "The Apprise URL to notify, or a list of them."),
  tag: optional(text, "Notify only the stored URLs with this tag."),
  ...filter,
});

export const channel = hinted(
  z.discriminatedUnion("type", [
    webhook,
    slack,
    discord,
    telegram,
    ntfy,
    email,
    pagerduty,
    alertmanager,
    apprise,
  ]),
  "a block with the channel's `type`",
  'Write it like `{ type: webhook, url: "${HEAL_WEBHOOK}" }`.',
);

export type ChannelInput = z.output<typeof channel>;
