import { EnvHttpProxyAgent, fetch } from "undici";
import { systemCode } from "../model/error.ts";
import { basicAuthorization } from "../model/secrets.ts";
import { formatSpan, SECOND } from "../model/time.ts";

const TIMEOUT_MS = 10 * SECOND;

/** A plain GET, which healthchecks.io and Uptime Kuma both take. Gives the reason if it failed, and never the URL. */
export async function ping(address: string): Promise<string | undefined> {
  const url = new URL(address);
  const headers = basicAuthorization(url.username, url.password);
  Object.assign(url, { username: "", password: "" });
  const dispatcher = new EnvHttpProxyAgent();
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  try {
    const { ok, status } = await fetch(url, { dispatcher, headers, signal });
    return ok ? undefined : `HTTP ${status}`;
  } catch (error) {
    if (signal.aborted) return `no answer in ${formatSpan(TIMEOUT_MS)}`;
    return systemCode(error instanceof Error && error.cause) ?? "the request failed";
  } finally {
    await dispatcher.destroy();
  }
}
