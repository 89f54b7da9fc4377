import type { IncomingMessage } from "node:http";
import { hasCode, messageOf, systemCode } from "../../model/error.ts";
import type { HttpCheck } from "../../model/policy.ts";
import type { Finding, Judgement } from "../check.ts";
import { deadline, notConnected, overdue } from "../connection-errors.ts";
import { discard, readBody } from "./body.ts";
import { get, type Hop, type Progress } from "./request.ts";
import { judgeTlsError } from "./trust.ts";

const MOST_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const USUAL_HEADERS = { "user-agent": "heal", accept: "*/*" };

export interface Journey {
  check: HttpCheck;
  /** Where the request for a URL goes, or why the redirect to it is not followed. */
  route(url: URL): Hop | string;
  judge?(response: IncomingMessage): Promise<Judgement>;
}

interface Position extends Progress {
  url: URL;
  status?: number;
  over?: boolean;
}

/** Requests a check's URL, follows its redirects and judges the answer, all within the check's timeout. */
export function fetchAndJudge(journey: Journey, first: URL): Promise<Finding & { url: URL }> {
  const { timeoutMs } = journey.check;
  const position: Position = { url: first, stage: "connect" };
  return new Promise((resolve) => {
    const finish = (finding: Finding): void => {
      cancel();
      position.over = true;
      position.socket?.destroy();
      resolve({ ...finding, status: position.status, url: position.url });
    };
    const cancel = deadline(timeoutMs, () => finish(overdue(position.stage, timeoutMs)));
    follow(journey, position).then(
      (judgement) => finish({ ...judgement, stage: "response" }),
      (error) => finish(judgeError(error, journey.check, position)),
    );
  });
}

async function follow({ check, route, judge }: Journey, position: Position): Promise<Judgement> {
  const cookies = new Map<string, Map<string, string>>();
  for (let hops = 0; hops <= MOST_REDIRECTS && !position.over; hops++) {
    const { url } = position;
    const hop = route(url);
    if (typeof hop === "string") return { verdict: "unknown", detail: `gave ${position.status}: ${hop}` };
    const jar = cookies.get(siteOf(url)) ?? new Map<string, string>();
    const headers: Hop["headers"] = { ...USUAL_HEADERS, ...hop.headers };
    if (jar.size > 0) headers.cookie = [headers.cookie ?? [], ...jar.values()].flat().join("; ");

    position.status = undefined;
    const response = await get({ ...hop, headers }, position);
    const { statusCode: status = 0 } = response;
    position.status = status;
    const location = REDIRECTS.includes(status) && !accepts(check, status) && response.headers.location;
    const judgement = location ? undefined : await (judge?.(response) ?? judgeReply(check, response));
    position.socket = undefined;
    discard(response);
    if (judgement) return judgement;

    for (const cookie of response.headers["set-cookie"] ?? []) {
      const [pair = ""] = cookie.split(";");
      cookies.set(siteOf(url), jar.set(pair.split("=")[0] ?? "", pair));
    }
    // Node reads a header as Latin-1, where browsers read a Location as UTF-8.
    const next = URL.parse(Buffer.from(location || "", "latin1").toString(), url.href);
    if (!next || !/^https?:$/.test(next.protocol))
      return { verdict: "fail", detail: "failed: its redirect is no http:// or https:// URL" };
    position.url = next;
  }
  return { verdict: "fail", detail: `failed: more than ${MOST_REDIRECTS} redirects` };
}

/** A name with and without `www.` is one site. */
export function siteOf({ hostname }: URL): string {
  return hostname.replace(/^www\./, "");
}

/** The body is read only where the check asks for text in it: it may be a download, or a stream with no end. */
export async function judgeReply(check: HttpCheck, response: IncomingMessage): Promise<Judgement> {
  const { contains } = check;
  const { statusCode: status = 0 } = response;
  const expected = Array.isArray(check.status) ? `, not ${check.status.join(" or ")}` : "";
  if (!accepts(check, status)) return { verdict: "fail", detail: `gave ${status}${expected}` };
  const body = contains === undefined ? undefined : await readBody(response, contains);
  if (!body || body.text.includes(contains ?? "")) return { verdict: "pass", detail: `gave ${status}` };
  return body.unread
    ? { verdict: "unknown", detail: `gave ${body.unread}, and "${contains}" was not found` }
    : { verdict: "fail", detail: `gave ${status} without "${contains}"` };
}

function accepts({ status: expected }: HttpCheck, status: number): boolean {
  if (expected === "any answer") return status < 500;
  return expected ? expected.includes(status) : status >= 200 && status < 300;
}

function judgeError(error: unknown, check: HttpCheck, position: Position): Finding {
  const { stage } = position;
  const code = systemCode(error) ?? "";
  if (hasCode(error, "invalid-policy"))
    return { verdict: "unknown", stage: "response", detail: `was not sent: ${error.problem}` };
  if (stage === "lookup")
    return { verdict: "unknown", stage, detail: `could not look up the name (${code})` };
  if (stage === "connect") return notConnected(error);
  if (stage === "tls" || code.startsWith("ERR_SSL_")) return judgeTlsError(error) ?? notConnected(error);
  if (code.startsWith("HPE_") && code !== "HPE_INVALID_CONSTANT")
    return { ...judgeUnparsed(error as Error, check, position), stage };
  return { verdict: "fail", stage, detail: `failed: ${messageOf(error)}` };
}

/** Even the lenient parser refuses a few headers that curl takes, such as a repeated length. The status still counts. */
function judgeUnparsed(
  error: Error & { rawPacket?: Buffer },
  check: HttpCheck,
  position: Position,
): Judgement {
  const received = error.rawPacket?.toString() ?? "";
  const status = Number(/^HTTP\/1\.[01] ([2-5]\d\d)/.exec(received)?.[1]) || undefined;
  const unread: Judgement = {
    verdict: "unknown",
    detail: `gave an answer that heal cannot read (${error.message})`,
  };
  position.status = status;
  if (!status || (REDIRECTS.includes(status) && !accepts(check, status))) return unread;
  if (!accepts(check, status)) return { verdict: "fail", detail: `gave ${status}` };
  const bodyAt = received.search(/\n\r?\n/);
  const hasText = check.contains === undefined || (bodyAt >= 0 && received.includes(check.contains, bodyAt));
  return hasText ? { verdict: "pass", detail: `gave ${status}` } : unread;
}
