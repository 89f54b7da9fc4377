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
    judge: (answer) => judge(answer, urls?.length === 1 && urls[0]?.split("://").length === 2),
  });

function judge({ status }: Answer, hasOneTarget: boolean): Delivery | undefined {
  if (status === 204) return { kind: "refused", reason: "HTTP 204: Apprise has nowhere to send it" };
  if (status !== 424) return undefined;
  return hasOneTarget
    ? { kind: "failed", reason: "HTTP 424: Apprise could not deliver it", rejected: true }
    : { kind: "partial", reason: "HTTP 424: Apprise could not reach every target" };
}
