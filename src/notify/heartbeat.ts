import { fetch } from "undici";
import { dispatcherFor } from "../checks/proxy.ts";
import { HealError, systemCode } from "../model/error.ts";
import { basicAuthorization } from "../model/secrets.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import type { StateDirectory } from "../store/directory.ts";

const TIMEOUT_MS = 10 * SECOND;
/** healthchecks.io may ignore more than five pings a minute. */
const SHORTEST_GAP_MS = 13 * SECOND;

/** Pings unless some run on this state directory has just done so. Gives the reason if it failed, and never the URL. */
export async function ping(
  address: string,
  directory: StateDirectory,
  nowMs = Date.now(),
): Promise<string | undefined> {
  if (!directory.isDue("heartbeat", nowMs, SHORTEST_GAP_MS)) return undefined;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const { ok, status } = await get(new URL(address), signal);
    return ok ? undefined : `HTTP ${status}`;
  } catch (error) {
    if (signal.aborted) return `no answer in ${formatSpan(TIMEOUT_MS)}`;
    if (error instanceof HealError) return `${error.problem} ${error.cure}`;
    return systemCode(error instanceof Error && error.cause) ?? "the request failed";
  }
}

/** A plain GET, which healthchecks.io and Uptime Kuma both take. */
async function get(url: URL, signal: AbortSignal): Promise<{ ok: boolean; status: number }> {
  const headers = basicAuthorization(url.username, url.password);
  Object.assign(url, { username: "", password: "" });
  const dispatcher = dispatcherFor(url.href);
  try {
    return await fetch(url, { dispatcher, headers, signal });
  } finally {
    await dispatcher.destroy();
  }
}
