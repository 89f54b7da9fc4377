import type { MessageEvent } from "../../model/message.ts";
import type { Delivery, Send } from "./channel.ts";
import { headline } from "./cut.ts";
import { disarmMentions } from "./mentions.ts";
import { type Answer, post } from "./post.ts";

const TYPES: Record<MessageEvent, string> = {
  escalated: "failure",
  reminder: "warning",
  resolved: "success",
  healed: "success",
  notice: "info",
};

export const send: Send<"apprise"> = ({ url, urls, tag }, { event, service, host, text }) =>
  post({
    url,
    json: {
      title: headline(`${service ?? host}: ${event}`, 100),
      body: disarmMentions(text),
      type: TYPES[event],
      format: "text",
      urls: urls?.join(" "),
      tag,
    },
    judge,
  });

function judge({ status }: Answer): Delivery | undefined {
  if (status === 204) return { kind: "refused", reason: "HTTP 204: Apprise has nowhere to send it" };
  if (status === 424) return { kind: "failed", reason: "HTTP 424: Apprise could not deliver it" };
  return undefined;
}
