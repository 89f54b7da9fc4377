import type { Send } from "./channel.ts";
import { cutToLength } from "./cut.ts";
import { disarmMentions } from "./mentions.ts";
import { post } from "./post.ts";

const DISCORD_CHARACTERS = 2000;

export const send: Send<"webhook"> = ({ url, headers, textKey }, message) => {
  const { id, event, incident, host, service, text, atMs, audit } = message;
  const json = { event, incident, host, service, text, id, at: new Date(atMs).toISOString(), audit };
  return post({ url, headers, json: textKey ? { ...json, [textKey]: chatText(textKey, text) } : json });
};

/** Whoever names a key is posting to a chat, and `content` is Discord's. */
function chatText(key: string, text: string): string {
  const disarmed = disarmMentions(text);
  return key === "content" ? cutToLength(disarmed, DISCORD_CHARACTERS) : disarmed;
}
