import type { Delivery, Send } from "./channel.ts";
import { cutToFit } from "./cut.ts";
import { type Answer, judgeWaitInBody, post } from "./post.ts";

const MOST_CHARACTERS = 2000;
const SUPPRESS_EMBEDS = 4;

export const send: Send<"discord"> = ({ url }, { text }) => {
  const address = new URL(url);
  // Otherwise Discord answers before it has saved the message, and hides a failure.
  address.searchParams.set("wait", "true");
  return post({
    url: address.href,
    json: {
      content: fenced(cutToFit(text, (part) => fenced(part).length <= MOST_CHARACTERS)),
      allowed_mentions: { parse: [] },
      flags: SUPPRESS_EMBEDS,
    },
    judge,
  });
};

/** Markdown and links are inert in a code block. Zero-width spaces keep the text from closing it. */
function fenced(text: string): string {
  return ["```", text.replace(/`(?=`)/g, "`\u200b"), "```"].join("\n");
}

function judge(answer: Answer): Delivery | undefined {
  if (answer.status === 404) return { kind: "refused", reason: "HTTP 404: the webhook is gone" };
  return judgeWaitInBody(answer, "retry_after");
}
