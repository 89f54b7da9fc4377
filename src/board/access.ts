import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { HealError } from "../model/error.ts";

const SHORTEST_TOKEN = 16;
const COOKIE_SECONDS = 30 * 24 * 3600;

type Admission =
  | { kind: "admitted" }
  /** The token came in the URL, and is to be traded for this cookie. */
  | { kind: "cookie"; cookie: string }
  | { kind: "refused"; status: 401 | 403; text: string };

/** Refuses a way of listening that would show the board to anyone. */
export function checkExposure(address: string, token: string | undefined): void {
  if (!isIP(address)) {
    throw new HealError(
      "usage",
      `--listen needs an IP address, and "${address}" is none.`,
      "Write it like --listen 127.0.0.1.",
    );
  }
  const cure = "Make one with `openssl rand -hex 32`, and give it in HEAL_BOARD_TOKEN or with --token-file.";
  if (token === undefined && !isLoopback(address))
    throw new HealError(
      "usage",
      `The board needs a token to listen on ${address}, which is not loopback.`,
      cure,
    );
  if (token !== undefined && (token.length < SHORTEST_TOKEN || /[^\x21-\x7e]/.test(token))) {
    const problem = `The board's token must be ${SHORTEST_TOKEN} or more visible ASCII characters.`;
    throw new HealError("usage", problem, cure);
  }
}

export function admit(
  request: IncomingMessage,
  query: URLSearchParams,
  token: string | undefined,
): Admission {
  if (token === undefined) {
    // A foreign site can point its own name at 127.0.0.1, but cannot choose the Host header.
    const [, bracketed, plain] = /^(?:\[(.+)\]|([^:]+))(?::\d+)?$/.exec(request.headers.host ?? "") ?? [];
    const host = (bracketed ?? plain ?? "").toLowerCase();
    if (host === "localhost" || isLoopback(host)) return { kind: "admitted" };
    const text =
      "Without a token, the board answers only to localhost and loopback addresses.\nOpen it by such a name, or set HEAL_BOARD_TOKEN.";
    return { kind: "refused", status: 403, text };
  }
  // Cookies know no ports, so each token has a name of its own, and the cookie does not hold the token itself.
  const proof = createHmac("sha256", token).update("heal board").digest("hex");
  const cookie = `heal_${proof.slice(0, 8)}=${proof}`;
  if (same(query.get("token") ?? "", token))
    return { kind: "cookie", cookie: `${cookie}; Max-Age=${COOKIE_SECONDS}; HttpOnly; SameSite=Lax` };
  const bearer = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? "")?.[1] ?? "";
  const cookies = (request.headers.cookie ?? "").split(";");
  if (same(bearer, token) || cookies.some((each) => same(each.trim(), cookie))) return { kind: "admitted" };
  const text =
    "The board's token is missing or wrong.\nOpen /?token=TOKEN once, or send the header Authorization: Bearer TOKEN.";
  return { kind: "refused", status: 401, text };
}

function isLoopback(address: string): boolean {
  return address === "::1" || (isIP(address) === 4 && address.startsWith("127."));
}

/** Digests are of one length, so the time taken tells nothing of the secret's length either. */
function same(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}
