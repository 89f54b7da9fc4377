import type { Finding } from "../check.ts";
import { ProbeMemory } from "../memory.ts";
import { converse, type Step } from "./converse.ts";
import type { Protocol, Server } from "./protocol.ts";

const PING = Buffer.from("*1\r\n$4\r\nPING\r\n");

const wantsTls = new ProbeMemory<boolean>();

export const redis: Protocol = { probe };

/** A Redis that wants TLS hangs up on a plain PING, and logs it. */
async function probe(server: Server): Promise<Finding> {
  const ping = (secure: boolean): Promise<Finding> =>
    converse(server, { opening: PING, read: readRedis, secure });
  if (wantsTls.get(server.key)) return ping(true);
  const plain = await ping(false);
  if (plain.verdict !== "fail" || plain.stage !== "response" || plain.timedOut) return plain;
  const secure = await ping(true);
  wantsTls.set(server.key, secure.verdict !== "fail");
  return secure;
}

export function readRedis(reply: Buffer): Step {
  const text = reply.toString("latin1", 0, 1024);
  const word = /^[+-]([A-Z]+)[ \r]/.exec(text)?.[1];
  if (word === "LOADING") return { verdict: "starting", detail: "is loading its data" };
  // A refusal, such as NOAUTH, comes from the same loop that serves commands.
  if (word) return { verdict: "pass", detail: `answered as Redis (${word})` };
  return /^([+-][A-Z]{0,32})?$/.test(text)
    ? undefined
    : { verdict: "unknown", detail: "answered, but not as Redis" };
}
