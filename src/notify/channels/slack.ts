import type { Delivery, Send } from "./channel.ts";
import { cutToFit } from "./cut.ts";
import { type Answer, post } from "./post.ts";

const MOST_CHARACTERS = 40_000;

export const send: Send<"slack"> = ({ url }, { text }) =>
  post({
    url,
    json: {
      text: escaped(cutToFit(text, (part) => escaped(part).length <= MOST_CHARACTERS)),
      mrkdwn: false,
      parse: "none",
      unfurl_links: false,
      unfurl_media: false,
    },
    judge,
  });

function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function judge({ status }: Answer): Delivery | undefined {
  if (status !== 404 && status !== 410) return undefined;
  return { kind: "refused", reason: `HTTP ${status}: the webhook or its channel is gone` };
}
