import type { Dialogue, Step } from "./converse.ts";

const PING = Buffer.from("*1\r\n$4\r\nPING\r\n");

export function redisDialogue(): Dialogue {
  return { opening: PING, read: readRedis };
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
