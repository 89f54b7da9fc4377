import type { Send } from "./channel.ts";
import { cutToLength } from "./cut.ts";
import { endpoint } from "./endpoint.ts";
import { judgeWaitInBody, post } from "./post.ts";

const PUBLIC_API = "https://api.telegram.org";
const MOST_CHARACTERS = 4096;

export const send: Send<"telegram"> = ({ url = PUBLIC_API, token, chatId }, message) => {
  const text = cutToLength(message.text, MOST_CHARACTERS);
  return post({
    url: endpoint(url, `/bot${token}/sendMessage`),
    json: {
      chat_id: chatId,
      text,
      // Telegram finds @names, /commands and links even in plain text, but not in a preformatted block.
      entities: [{ type: "pre", offset: 0, length: text.length }],
      link_preview_options: { is_disabled: true },
    },
    judge: (answer) => judgeWaitInBody(answer, "parameters", "retry_after"),
  });
};
