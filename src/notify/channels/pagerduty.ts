import { fingerprint } from "../../model/fingerprint.ts";
import type { Message } from "../../model/message.ts";
import type { Send } from "./channel.ts";
import { cutToFit, cutToLength, headline } from "./cut.ts";
import { endpoint } from "./endpoint.ts";
import { post } from "./post.ts";

const PUBLIC_API = "https://events.pagerduty.com";
const SUMMARY_BYTES = 1024;
const KEY_CHARACTERS = 255;
/** JSON spends at most six bytes on a character, so the event stays under 512 KB. */
const DETAIL_CHARACTERS = 64_000;

export const send: Send<"pagerduty"> = ({ url = PUBLIC_API, routingKey }, message) => {
  const { path, event } = eventOf(message);
  return post({
    url: endpoint(url.replace(/\/v2\/enqueue\/?(?=\?|$)/, ""), path),
    json: { routing_key: routingKey, ...event },
  });
};

function eventOf(message: Message): { path: string; event: object } {
  const dedup_key = keyOf(message.incident);
  switch (message.event) {
    case "escalated":
    case "reminder": {
      const payload = { ...payloadOf(message), severity: "critical", component: message.service ?? "heal" };
      return { path: "/v2/enqueue", event: { event_action: "trigger", dedup_key, payload } };
    }
    case "resolved":
      return { path: "/v2/enqueue", event: { event_action: "resolve", dedup_key } };
    case "healed":
    case "notice":
      // A change event shows on the service's timeline, and can neither page nor touch an alert.
      return { path: "/v2/change/enqueue", event: { payload: payloadOf(message) } };
  }
}

/** Without the host's name, which changes when heal's own container is replaced. */
function keyOf(incident: string): string {
  if (incident.length <= KEY_CHARACTERS) return incident;
  return `${incident.slice(0, KEY_CHARACTERS / 2)}-${fingerprint(incident)}`;
}

function payloadOf({ text, host, atMs, incident, audit }: Message): object {
  return {
    summary: cutToFit(headline(text, SUMMARY_BYTES), (part) => Buffer.byteLength(part) <= SUMMARY_BYTES),
    source: host,
    timestamp: new Date(atMs).toISOString(),
    custom_details: { text: cutToLength(text, DETAIL_CHARACTERS), incident, audit },
  };
}
