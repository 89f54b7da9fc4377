import manifest from "../../../package.json" with { type: "json" };
import type { Delivery, Send } from "./channel.ts";
import { cutToFit } from "./cut.ts";
import { type Answer, judgeWaitInBody, post } from "./post.ts";

const MOST_CHARACTERS = 2000;
const SUPPRESS_EMBEDS = 4;
const OWN_HOST = /(^|\.)discord(app)?\.com$/;

export const send: Send<"discord"> = ({ url }, { text }) =>
  post({
    url: addressOf(url),
    // Discord may block an agent of any other form.
    headers: { "user-agent": `DiscordBot (heal, ${manifest.version})` },
    json: {
      content: fenced(cutToFit(text, (part) => fenced(part).length <= MOST_CHARACTERS)),
      allowed_mentions: { parse: [] },
      flags: SUPPRESS_EMBEDS,
    },
    judge,
  });

export function addressOf(webhookUrl: string): string {
  const address = new URL(webhookUrl);
  // The URL that the app hands out has no version. That means version 6, whose waits may be in milliseconds.
  if (OWN_HOST.test(address.hostname))
    address.pathname = address.pathname.replace(/^\/api\/webhooks\//, "/api/v10/webhooks/");
  // Otherwise Discord answers before it has saved the message, and hides a failure.
  address.searchParams.set("wait", "true");
  return address.href;
}

/** Markdown and links are inert in a code block. Zero-width spaces keep the text from closing it. */
function fenced(text: string): string {
  return ["```", text.replace(/`(?=`)/g, "`\u200b"), "```"].join("\n");
}

function judge(answer: Answer): Delivery | undefined {
  if (answer.status === 404) return { kind: "refused", reason: "HTTP 404: the webhook is gone" };
  return judgeWaitInBody(answer, "retry_after");
}
