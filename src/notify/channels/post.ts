import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { dispatcherFor } from "../../checks/proxy.ts";
import { withLowerCaseNames } from "../../model/headers.ts";
import { basicAuthorization } from "../../model/secrets.ts";
import { SECOND } from "../../model/time.ts";
import type { Delivery } from "./channel.ts";
import { DELIVERY_TIMEOUT_MS, withinDeadline } from "./deadline.ts";

const PATIENCE_MS = 4 * SECOND;
const MOST_TRIES = 3;
const MAX_REPLY_BYTES = 64 * 1024;
/** A proxy in front of a receiver that is being deployed gives 404 too, so only these are final. */
const FINAL_STATUSES = [400, 401, 403, 405, 410, 413, 415, 422];
/** These speak of the receiver or the way to it, never of one message. */
const UNAVAILABLE_STATUSES = [407, 408, 429, 502, 503, 504];
/** Firewalls in front of many services refuse a request that names no agent. */
const USUAL_HEADERS = { "content-type": "application/json", "user-agent": "heal" };

export interface Answer {
  status: number;
  retryAfter?: string;
  body: string;
}

interface Post {
  url: string;
  json: unknown;
  headers?: Record<string, string>;
  /** Reads the answers that mean something special to this service. */
  judge?(answer: Answer): Delivery | undefined;
}

export function post(order: Post): Promise<Delivery> {
  return withinDeadline(async (signal) => {
    const patienceEndsMs = performance.now() + PATIENCE_MS;
    for (let tries = 1; ; tries++) {
      const answer = await exchange(order, signal);
      const delivery = order.judge?.(answer) ?? judgeStatus(answer, Date.now());
      // Under cron the next try is a whole run away, so a per-second limit is sat out here.
      const waitMs = answer.status === 429 && delivery.kind === "failed" ? delivery.retryAfterMs : undefined;
      if (!waitMs || tries === MOST_TRIES || performance.now() + waitMs > patienceEndsMs) return delivery;
      await sleep(Math.ceil(waitMs), undefined, { signal });
    }
  });
}

async function exchange({ url, json, headers = {} }: Post, signal: AbortSignal): Promise<Answer> {
  const { username, password } = new URL(url);
  // A request's own signal does not reach a socket that is still connecting.
  const connect = { signal, timeout: DELIVERY_TIMEOUT_MS };
  const dispatcher = dispatcherFor(url, { connect });
  try {
    const response = await request(url, {
      dispatcher,
      signal,
      method: "POST",
      headers: {
        ...USUAL_HEADERS,
        ...basicAuthorization(username, password),
        ...withLowerCaseNames(headers),
      },
      body: JSON.stringify(json),
    });
    return {
      status: response.statusCode,
      retryAfter: response.headers["retry-after"]?.toString(),
      body: await beginningOf(response.body),
    };
  } finally {
    await dispatcher.destroy();
  }
}

/** The status has already said whether the message arrived, so a body that breaks off changes nothing. */
async function beginningOf(body: AsyncIterable<Buffer>): Promise<string> {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of body) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MAX_REPLY_BYTES) break;
    }
  } catch {}
  return bytes.toString();
}

function judgeStatus({ status, retryAfter }: Answer, nowMs: number): Delivery {
  if (status >= 200 && status < 300) return { kind: "delivered" };
  const reason = `HTTP ${status}`;
  if (FINAL_STATUSES.includes(status)) return { kind: "refused", reason };
  const waitMs = /^[\d.]+$/.test(retryAfter ?? "")
    ? Number(retryAfter) * SECOND
    : Date.parse(retryAfter ?? "") - nowMs;
  const rejected = !UNAVAILABLE_STATUSES.includes(status) || undefined;
  return { kind: "failed", reason, retryAfterMs: waitMs > 0 ? waitMs : undefined, rejected };
}

/** A 429 whose JSON body gives the seconds to wait, at the end of this path of keys. */
export function judgeWaitInBody({ status, body }: Answer, ...path: string[]): Delivery | undefined {
  if (status !== 429) return undefined;
  try {
    const seconds = Number(path.reduce((value, key) => value?.[key], JSON.parse(body)));
    return seconds > 0 ? { kind: "failed", reason: "HTTP 429", retryAfterMs: seconds * SECOND } : undefined;
  } catch {
    // A proxy's page: the header decides.
    return undefined;
  }
}
