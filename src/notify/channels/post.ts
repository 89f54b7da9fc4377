import { EnvHttpProxyAgent, request } from "undici";
import { messageOf, systemCode } from "../../model/error.ts";
import { basicAuthorization } from "../../model/secrets.ts";
import { formatSpan, SECOND } from "../../model/time.ts";
import type { Delivery } from "./channel.ts";

export const DELIVERY_TIMEOUT_MS = 10 * SECOND;
const MAX_REPLY_BYTES = 64 * 1024;
/** A proxy in front of a receiver that is being deployed gives 404 too, so only these are final. */
const FINAL_STATUSES = [400, 401, 403, 405, 410, 413, 415, 422];

export interface Answer {
  status: number;
  retryAfter?: string;
  body: string;
}

export interface Post {
  url: string;
  json: unknown;
  headers?: Record<string, string>;
  /** Reads the answers that mean something special to this service. */
  judge?(answer: Answer): Delivery | undefined;
}

export async function post({ url, json, headers, judge }: Post): Promise<Delivery> {
  const { username, password } = new URL(url);
  const dispatcher = new EnvHttpProxyAgent({ connect: { timeout: DELIVERY_TIMEOUT_MS } });
  const signal = AbortSignal.timeout(DELIVERY_TIMEOUT_MS);
  try {
    const response = await request(url, {
      dispatcher,
      signal,
      method: "POST",
      headers: { "content-type": "application/json", ...basicAuthorization(username, password), ...headers },
      body: JSON.stringify(json),
    });
    const answer = {
      status: response.statusCode,
      retryAfter: response.headers["retry-after"]?.toString(),
      body: await beginningOf(response.body),
    };
    return judge?.(answer) ?? judgeStatus(answer, Date.now());
  } catch (error) {
    const reason = signal.aborted ? `no answer in ${formatSpan(DELIVERY_TIMEOUT_MS)}` : systemCode(error);
    return { kind: "failed", reason: reason ?? messageOf(error) };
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

export function judgeStatus({ status, retryAfter }: Answer, nowMs: number): Delivery {
  if (status >= 200 && status < 300) return { kind: "delivered" };
  const reason = `HTTP ${status}`;
  if (FINAL_STATUSES.includes(status)) return { kind: "refused", reason };
  const waitMs = /^[\d.]+$/.test(retryAfter ?? "")
    ? Number(retryAfter) * SECOND
    : Date.parse(retryAfter ?? "") - nowMs;
  return { kind: "failed", reason, retryAfterMs: waitMs > 0 ? waitMs : undefined };
}
