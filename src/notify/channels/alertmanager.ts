import type { Message } from "../../model/message.ts";
import { DAY } from "../../model/time.ts";
import type { Send } from "./channel.ts";
import { headline } from "./cut.ts";
import { endpoint } from "./endpoint.ts";
import { post } from "./post.ts";

/** Reminders renew an alert at least daily. This outlasts a lost one, yet ends the alerts of a retired host. */
const LIFETIME_MS = 3 * DAY;

export const send: Send<"alertmanager"> = ({ url, headers, labels }, message) => {
  // Any alert can page, even one that is born resolved, through its group. An empty list still tests the route.
  const isState = message.event !== "notice" && message.event !== "healed";
  return post({
    url: endpoint(url, "/api/v2/alerts"),
    headers,
    json: isState ? [alertOf(message, labels)] : [],
  });
};

function alertOf(message: Message, labels: Record<string, string>): object {
  const { event, incident, service, host, text, atMs, audit } = message;
  const endsAtMs = event === "resolved" ? atMs : Math.max(atMs, Date.now()) + LIFETIME_MS;
  return {
    // Labels are the alert's identity. The host's name is not one: it changes with heal's own container.
    labels: {
      alertname: "HealEscalation",
      severity: "critical",
      ...labels,
      incident,
      service: service ?? "heal",
    },
    annotations: { summary: headline(text, 200), description: text, host, audit },
    startsAt: new Date(atMs).toISOString(),
    endsAt: new Date(endsAtMs).toISOString(),
  };
}
