import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { Agent, type Dispatcher, request } from "undici";
import type { ProbeResult } from "../model/diagnosis.ts";
import { messageOf, systemCode } from "../model/error.ts";
import type { HttpCheck } from "../model/policy.ts";
import type { Scrub } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import { formatSpan } from "../model/time.ts";
import { ownHeaders } from "./headers.ts";

const MAX_BODY_BYTES = 2 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** These say that heal's own host could not ask, not that the service would not answer. */
const LOCAL_TROUBLE = [
  "EMFILE",
  "ENFILE",
  "ENOMEM",
  "ENOBUFS",
  "EADDRNOTAVAIL",
  "ENETUNREACH",
  "EAFNOSUPPORT",
];
const NOT_CONNECTED = ["ECONNREFUSED", "EHOSTUNREACH", "ETIMEDOUT", "UND_ERR_CONNECT_TIMEOUT"];

type Finding = Pick<ProbeResult, "verdict" | "detail">;

/** Where a request has got to, which decides what a failure means. */
interface Progress {
  url: URL;
  stage: ProbeResult["stage"];
}

export interface Reply {
  status: number;
  body: string;
  /** The body is longer than the cap. */
  cut: boolean;
}

export function probeHttp(check: HttpCheck, scrub: Scrub): Promise<ProbeResult> {
  return fetchAndJudge(check, scrub, (reply) => judgeReply(check, reply));
}

export async function fetchAndJudge(
  check: HttpCheck,
  scrub: Scrub,
  judge: (reply: Reply) => Finding,
): Promise<ProbeResult> {
  const beganMs = performance.now();
  const first = new URL(check.url);
  const progress: Progress = { url: first, stage: "connect" };
  const agents: Agent[] = [];
  let timer: NodeJS.Timeout | undefined;
  // undici's own timers are coarse, and neither a dripping body nor a stalled handshake trips them.
  const overdue = new Promise<Finding>((resolve) => {
    timer = setTimeout(() => resolve(timedOut(progress, check.timeoutMs)), check.timeoutMs);
  });
  const answered = follow(check, progress, agents).then(judge, (error) => judgeError(error, progress));
  const { verdict, detail } = await Promise.race([answered, overdue]);
  const { url, stage } = progress;
  clearTimeout(timer);
  for (const agent of agents) agent.destroy().catch(() => undefined);
  const hop = url.href === first.href ? "" : ` (redirected to ${url.origin})`;
  return {
    verdict,
    stage,
    detail: oneLine(scrub(`GET ${first.origin}${first.pathname}${hop} ${detail}`), 400),
    port: check.address?.port ?? (Number(url.port) || (url.protocol === "https:" ? 443 : 80)),
    tookMs: performance.now() - beganMs,
  };
}

async function follow(check: HttpCheck, progress: Progress, agents: Agent[]): Promise<Reply> {
  const first = progress.url;
  for (let hops = 0; ; hops++) {
    const { url } = progress;
    // The address and the headers, which may hold a token, are for the checked host alone.
    const sameHost = url.hostname === first.hostname;
    const trusted = url.origin === first.origin || (sameHost && url.protocol === "https:" && !url.port);
    const address = sameHost ? check.address : undefined;
    const target = new URL(url);
    if (address?.port && url.origin === first.origin) target.port = String(address.port);
    if (address && isIP(url.hostname.replace(/^\[|\]$/g, ""))) {
      target.hostname = isIP(address.ip) === 6 ? `[${address.ip}]` : address.ip;
    }

    // A new connection each time: a kept one would hide a proxy that no longer accepts.
    const connect = { timeout: 2 * check.timeoutMs, lookup: resolver(progress, address?.ip) };
    const dispatcher = new Agent({ connect, headersTimeout: 0, bodyTimeout: 0 });
    agents.push(dispatcher);
    progress.stage = "connect";
    dispatcher.once("connect", () => Object.assign(progress, { stage: "response" }));
    const headers = { "user-agent": "heal", host: url.host, ...(trusted && ownHeaders(check)) };
    const response = await request(target, { dispatcher, headers });

    const { location } = response.headers;
    const goesOn = REDIRECTS.includes(response.statusCode) && !accepts(check, response.statusCode);
    if (!goesOn || typeof location !== "string") return read(response);
    response.body.on("error", () => undefined).destroy();
    if (hops === MAX_REDIRECTS) throw new Error(`more than ${MAX_REDIRECTS} redirects`);
    const next = URL.parse(location, url.href);
    if (!next || !/^https?:$/.test(next.protocol))
      throw new Error("its redirect is no http:// or https:// URL");
    progress.url = next;
  }
}

function resolver(progress: Progress, ip: string | undefined): LookupFunction {
  return (hostname, options, callback) => {
    progress.stage = "lookup";
    lookup(ip ?? hostname, options, (error, address, family) => {
      if (!error) progress.stage = "connect";
      callback(error, address, family);
    });
  };
}

async function read({ statusCode: status, body }: Dispatcher.ResponseData): Promise<Reply> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) break;
  }
  return { status, body: Buffer.concat(chunks).toString(), cut: bytes > MAX_BODY_BYTES };
}

export function judgeReply(check: HttpCheck, { status, body, cut }: Reply): Finding {
  const { contains } = check;
  const expected = Array.isArray(check.status) ? `, not ${check.status.join(" or ")}` : "";
  if (!accepts(check, status)) return { verdict: "fail", detail: `gave ${status}${expected}` };
  if (contains === undefined || body.includes(contains)) return { verdict: "pass", detail: `gave ${status}` };
  return cut
    ? {
        verdict: "unknown",
        detail: `gave more than the 2 MB that heal reads, and "${contains}" is not in them`,
      }
    : { verdict: "fail", detail: `gave ${status} without "${contains}"` };
}

function accepts({ status: expected }: HttpCheck, status: number): boolean {
  if (expected === "any answer") return status < 500;
  return expected ? expected.includes(status) : status >= 200 && status < 300;
}

function timedOut({ stage }: Progress, timeoutMs: number): Finding {
  const within = `within ${formatSpan(timeoutMs)}`;
  if (stage === "lookup") return { verdict: "unknown", detail: `could not look up the name ${within}` };
  return {
    verdict: "fail",
    detail: `timed out: ${stage === "connect" ? "no connection" : "no whole answer"} ${within}`,
  };
}

function judgeError(error: unknown, progress: Progress): Finding {
  // A name with several addresses fails with one error for each.
  const causes: unknown[] = error instanceof AggregateError ? error.errors : [error];
  const cause = causes.find((each) => !LOCAL_TROUBLE.includes(systemCode(each) ?? "")) ?? causes[0];
  const code = systemCode(cause) ?? "";
  if (progress.stage === "lookup")
    return { verdict: "unknown", detail: `could not look up the name (${code})` };
  if (LOCAL_TROUBLE.includes(code))
    return { verdict: "unknown", detail: `could not be sent from this host (${code})` };
  if (progress.stage === "response") return { verdict: "fail", detail: `failed: ${messageOf(cause)}` };
  if (progress.url.protocol === "http:" || NOT_CONNECTED.includes(code)) {
    return {
      verdict: "fail",
      detail: `could not connect (${code === "ECONNREFUSED" ? "refused, " : ""}${code})`,
    };
  }
  // A published port whose container is dead accepts, then resets: that is no matter of certificates.
  if (code !== "ECONNRESET") progress.stage = "tls";
  return { verdict: "fail", detail: `failed at TLS: ${messageOf(cause)} (${code})` };
}
