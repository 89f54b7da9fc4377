import type { HttpCheck } from "../../model/policy.ts";
import { SECOND } from "../../model/time.ts";
import { converse } from "../tcp/converse.ts";
import { bareHost, portOf } from "./url.ts";

/** HTTP/1.1 demands a Host header, so a proxy refuses this by itself, whatever has become of its upstreams. */
export const REQUEST_WITHOUT_HOST = "GET / HTTP/1.1\r\n\r\n";
const LONGEST_WAIT_MS = 2 * SECOND;

/** Whether the server at a URL takes a connection, and then does not even refuse a request that is invalid. */
export async function isSilent({ url, address, timeoutMs }: HttpCheck): Promise<boolean> {
  const parsed = new URL(url);
  const { stage, timedOut } = await converse(
    {
      ip: address?.ip ?? bareHost(parsed),
      port: address?.port ?? portOf(parsed),
      timeoutMs: Math.min(timeoutMs, LONGEST_WAIT_MS),
    },
    { opening: Buffer.from(REQUEST_WITHOUT_HOST), read: () => ({ verdict: "pass" }) },
  );
  return stage === "response" && !!timedOut;
}
