// The route of messages, the heartbeat and model calls. Checks always go direct.
import { BlockList, isIP } from "node:net";
import { Agent, type Dispatcher, EnvHttpProxyAgent, Pool } from "undici";
import { HealError } from "../model/error.ts";
import { hostOf, isLoopback } from "../model/host-name.ts";

export interface RouteOptions {
  connect?: { signal: AbortSignal; timeout: number };
  maxResponseSize?: number;
}

const FOR_HTTP = ["http_proxy", "HTTP_PROXY"];
const FOR_HTTPS = ["https_proxy", "HTTPS_PROXY", ...FOR_HTTP];

/** A dispatcher for requests to `address` that honours the proxy variables. The caller destroys it. */
export function dispatcherFor(address: string, options: RouteOptions = {}, env = process.env): Dispatcher {
  const url = new URL(address);
  const host = hostOf(url);
  const variable = (url.protocol === "https:" ? FOR_HTTPS : FOR_HTTP).find((name) => env[name]?.trim());
  const exempt = (env.no_proxy || env.NO_PROXY || "").split(/[,\s]+/);
  if (!variable || isLoopback(host) || exempt.some((entry) => entry === "*" || isInRange(host, entry)))
    return new Agent(options);
  const proxy = proxyAddress(variable, env[variable]?.trim() ?? "");
  return new EnvHttpProxyAgent({
    ...options,
    httpProxy: proxy,
    httpsProxy: proxy,
    // For redirects.
    noProxy: [...exempt, "localhost", "127.0.0.1", "[::1]"].join(),
    // Squid allows CONNECT only to port 443, so plain HTTP goes as a plain request.
    proxyTunnel: false,
    // undici leaves the limit out of that route.
    factory: (origin, own) => new Pool(origin, { ...own, maxResponseSize: options.maxResponseSize }),
  });
}

/** As curl reads it: `host:port` is an HTTP proxy. */
function proxyAddress(variable: string, typed: string): string {
  const address = typed.includes("://") ? typed.replace(/^socks5h:/i, "socks5:") : `http://${typed}`;
  if (/^(?:https?|socks5?):/i.test(address) && URL.canParse(address)) return address;
  throw new HealError(
    "usage",
    `${variable} is no proxy's address.`,
    "Write it like http://proxy.example:3128.",
  );
}

/** undici knows names in NO_PROXY, but not ranges such as 10.0.0.0/8. */
function isInRange(host: string, entry: string): boolean {
  const [network = "", bits] = entry.split("/");
  const version = isIP(host);
  const most = version === 4 ? 32 : 128;
  if (version === 0 || isIP(network) !== version || !/^\d*$/.test(bits ?? "") || Number(bits) > most)
    return false;
  const range = new BlockList();
  const family = version === 4 ? "ipv4" : "ipv6";
  range.addSubnet(network, bits ? Number(bits) : most, family);
  return range.check(host, family);
}
