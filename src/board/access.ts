import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { HealError } from "../model/error.ts";

const SHORTEST_TOKEN = 16;
const COOKIE_SECONDS = 30 * 24 * 3600;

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
  if (token !== undefined && !isUsableToken(token)) {
    const problem = `The board's token must be ${SHORTEST_TOKEN} or more visible ASCII characters.`;
    throw new HealError("usage", problem, cure);
  }
}

export function isUsableToken(token: string): boolean {
  return token.length >= SHORTEST_TOKEN && !/[^\x21-\x7e]/.test(token);
}

/** A foreign site can point its own name at 127.0.0.1, but cannot choose the Host header. */
export function namesLoopback({ headers }: IncomingMessage): boolean {
  const [, bracketed, plain] = /^(?:\[(.+)\]|([^:]+))(?::\d+)?$/.exec(headers.host ?? "") ?? [];
  const host = (bracketed ?? plain ?? "").toLowerCase();
  return host === "localhost" || isLoopback(host);
}

export function carriesToken({ headers }: IncomingMessage, tokens: string[]): boolean {
  const bearer = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
  const cookies = (headers.cookie ?? "").split(";");
  return tokens.some(
    (token) => same(bearer, token) || cookies.some((each) => same(each.trim(), cookieOf(token))),
  );
}

/** The Set-Cookie header that a typed token earns, if it is right. With no Path, it stays under a proxy's sub-path. */
export function cookieFor(typed: string, { headers }: IncomingMessage, tokens: string[]): string | undefined {
  const token = tokens.find((each) => same(typed.trim(), each));
  const secure = /^https\b/i.test(String(headers["x-forwarded-proto"])) ? "; Secure" : "";
  return token && `${cookieOf(token)}; Max-Age=${COOKIE_SECONDS}; HttpOnly; SameSite=Lax${secure}`;
}

/** Cookies know no ports, so each token has a name of its own, and the cookie does not hold the token itself. */
function cookieOf(token: string): string {
  const proof = createHmac("sha256", token).update("heal board").digest("hex");
  return `heal_${proof.slice(0, 8)}=${proof}`;
}

function isLoopback(address: string): boolean {
  return address === "::1" || (isIP(address) === 4 && address.startsWith("127."));
}

/** Digests are of one length, so the time taken tells nothing of the secret's length either. */
function same(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}
