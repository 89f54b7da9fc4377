import { resolve } from "node:path";
import { CHECK_TIMEOUT_MS, type DirectCheck } from "../model/check.ts";
import type { HttpCheck, Service } from "../model/policy.ts";
import { MINUTE } from "../model/time.ts";
import type { ServiceInput } from "./schema/service.ts";

/** An `http` entry with a `url` is made once for the service. Every other check is made for each container. */
export function buildChecks(
  { http = [], tcp = [], exec = [], logs = [] }: ServiceInput,
  base: string,
): Pick<Service, "http" | "direct"> {
  const urls: HttpCheck[] = [];
  const direct: DirectCheck[] = [];
  for (const { url, port, path = "/", status, headers = {}, timeout, tls, ...rest } of http) {
    const request = {
      ...rest,
      status: typeof status === "number" ? [status] : status,
      headers,
      timeoutMs: timeout ?? CHECK_TIMEOUT_MS,
      ...(tls && { tls: { ...tls, ...(tls.ca && { ca: resolve(base, tls.ca) }) } }),
    };
    if (url) urls.push({ url, ...request });
    else if (port) direct.push({ kind: "http", port, path, ...request });
  }
  for (const { timeout, ...check } of tcp)
    direct.push({ kind: "tcp", ...check, timeoutMs: timeout ?? CHECK_TIMEOUT_MS });
  for (const { timeout, command } of exec)
    direct.push({ kind: "exec", command, timeoutMs: timeout ?? CHECK_TIMEOUT_MS });
  for (const { matches, times = 1, within = MINUTE } of logs)
    direct.push({ kind: "logs", matches, times, withinMs: within });
  return { http: urls, direct };
}
