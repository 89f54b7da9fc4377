import { createServer, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import type { Channel } from "../../../../src/model/channel.ts";
import { listen } from "../../../support/server.ts";

export interface Request {
  path: string;
  headers: IncomingHttpHeaders;
  bytes: number;
  // biome-ignore lint/suspicious/noExplicitAny: whatever the sender chose to post
  json: any;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  json?: unknown;
}

type Rules = (request: Request) => Reply;

export const TOKEN = "123456:s3cr3t-T0KEN";

const within = (value: unknown, most: number) =>
  typeof value === "string" && value !== "" && value.length <= most && !/\p{Cs}/u.test(value);
const verdict = (isValid: boolean, status = 200): Reply => ({ status: isValid ? status : 400 });

function pagerduty({ path, bytes, json }: Request): Reply {
  const { routing_key, event_action, dedup_key, payload } = json;
  if (routing_key !== TOKEN || bytes > 512_000) return { status: 400 };
  if (path === "/v2/change/enqueue") return verdict(within(payload?.summary, 1024), 202);
  if (path !== "/v2/enqueue") return { status: 404 };
  const isTrigger =
    event_action === "trigger" &&
    within(payload?.summary, 1024) &&
    within(payload.source, 255) &&
    ["critical", "error", "warning", "info"].includes(payload.severity);
  return verdict(within(dedup_key, 255) && (isTrigger || event_action === "resolve"), 202);
}

/** Each service's documented limits. What a service would cut or turn into an attachment is refused here. */
const SERVICES = {
  slack: {
    channel: (base) => ({ type: "slack", url: `${base}/services/${TOKEN}` }),
    rules: ({ json }) => verdict(within(json.text, 40_000) && !/[<>]|&(?!amp;|lt;|gt;)/.test(json.text)),
  },
  discord: {
    channel: (base) => ({ type: "discord", url: `${base}/api/webhooks/1/${TOKEN}?thread_id=7` }),
    rules: ({ json }) => verdict(within(json.content, 2000)),
  },
  telegram: {
    channel: (url) => ({ type: "telegram", url, token: TOKEN, chatId: "-100" }),
    rules: ({ path, json }) =>
      verdict(path === `/bot${TOKEN}/sendMessage` && json.chat_id === "-100" && within(json.text, 4096)),
  },
  ntfy: {
    channel: (base) => ({ type: "ntfy", url: `${base}/ntfy/alerts`, token: TOKEN }),
    rules: ({ path, headers, bytes, json }) => {
      if (headers.authorization !== `Bearer ${TOKEN}`) return { status: 403 };
      if (bytes >= 8192 || Buffer.byteLength(json.message) >= 4096) return { status: 413 };
      return verdict(path === "/ntfy/" && json.topic === "alerts" && within(json.message, 4096));
    },
  },
  pagerduty: { channel: (url) => ({ type: "pagerduty", url, routingKey: TOKEN }), rules: pagerduty },
  apprise: {
    channel: (base) => ({
      type: "apprise",
      url: `${base}/notify`,
      urls: ["json://a", "json://b"],
      tag: "ops",
    }),
    rules: ({ json }) => verdict(json.body && ["info", "success", "warning", "failure"].includes(json.type)),
  },
  alertmanager: {
    channel: (url) => ({ type: "alertmanager", url, headers: {}, labels: { team: "shop" } }),
    rules: ({ path, json }) => verdict(path === "/api/v2/alerts" && Array.isArray(json)),
  },
  webhook: {
    channel: (url) => ({ type: "webhook", url, headers: {}, textKey: "content" }),
    rules: ({ json }) => verdict(within(json.content, 2000)),
  },
} satisfies Record<string, { channel(base: string): Channel; rules: Rules }>;

export type Service = keyof typeof SERVICES;

/** `override` answers first. `taken` has the requests that passed the service's rules. */
export async function standIn(service: Service, override?: () => Reply | undefined) {
  const taken: Request[] = [];
  const server = await listen(
    createServer(async (incoming, response) => {
      const body = await text(incoming);
      const { url: path = "", headers } = incoming;
      const request = { path, headers, bytes: Buffer.byteLength(body), json: JSON.parse(body) };
      const reply = override?.() ?? SERVICES[service].rules(request);
      if (reply.status < 300) taken.push(request);
      response.writeHead(reply.status, reply.headers).end(JSON.stringify(reply.json));
    }),
  );
  onTestFinished(() => server.close());
  const channel: Channel = SERVICES[service].channel(`http://127.0.0.1:${server.port}`);
  return { channel, taken };
}
