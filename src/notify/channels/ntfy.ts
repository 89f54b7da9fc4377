import type { MessageEvent } from "../../model/message.ts";
import { SECOND } from "../../model/time.ts";
import type { Delivery, Send } from "./channel.ts";
import { cutToFit, headline } from "./cut.ts";
import { type Answer, post } from "./post.ts";

// Reaching either limit is already too much.
const MESSAGE_BYTES = 4096;
const REQUEST_BYTES = 8192;
const REFILL_MS = 5 * SECOND;

const STYLES: Record<MessageEvent, { priority: number; tags: string[] }> = {
  escalated: { priority: 5, tags: ["rotating_light"] },
  reminder: { priority: 4, tags: ["warning"] },
  resolved: { priority: 3, tags: ["white_check_mark"] },
  notice: { priority: 3, tags: ["information_source"] },
  healed: { priority: 2, tags: ["adhesive_bandage"] },
};

export const send: Send<"ntfy"> = ({ url, token }, { event, service, host, text }) => {
  // JSON goes to the server's root. At the topic's URL it would be published as it is.
  const root = new URL(url);
  const path = root.pathname.split("/").filter(Boolean);
  const topic = path.pop();
  root.pathname = [...path, ""].join("/");
  const fields = { topic, title: headline(`${service ?? host}: ${event}`, 100), ...STYLES[event] };
  const fits = (message: string): boolean =>
    Buffer.byteLength(message) < MESSAGE_BYTES &&
    Buffer.byteLength(JSON.stringify({ ...fields, message })) < REQUEST_BYTES;
  return post({
    url: root.href,
    headers: token ? { authorization: `Bearer ${token}` } : {},
    json: { ...fields, message: cutToFit(text, fits) },
    judge,
  });
};

function judge({ status, retryAfter }: Answer): Delivery | undefined {
  if (status !== 429 || retryAfter) return undefined;
  return { kind: "failed", reason: "HTTP 429", retryAfterMs: REFILL_MS };
}
