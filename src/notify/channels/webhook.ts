import type { Send } from "./channel.ts";
import { cutToLength } from "./cut.ts";
import { disarmMentions } from "./mentions.ts";
import { post } from "./post.ts";

const DISCORD_CHARACTERS = 2000;

export const send: Send<"webhook"> = ({ url, headers, textKey, textOnly }, message) => {
  const { id, event, incident, host, service, text, atMs, audit, grouped } = message;
  const fields = {
    event,
    incident,
    host,
    service,
    text,
    id,
    at: new Date(atMs).toISOString(),
    audit,
    grouped,
  };
  const forChat = textKey && { [textKey]: chatText(textKey, text) };
  return post({ url, headers, json: { ...(!textOnly && fields), ...forChat } });
};

/** Whoever names a key is posting to a chat, and `content` is Discord's. */
function chatText(key: string, text: string): string {
  const disarmed = disarmMentions(text);
  return key === "content" ? cutToLength(disarmed, DISCORD_CHARACTERS) : disarmed;
}
