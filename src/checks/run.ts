import type { DirectCheck } from "../model/check.ts";
import type { Container } from "../model/container.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import { labelChecks } from "../model/label-values.ts";
import type { HttpCheck, Service } from "../model/policy.ts";
import { scrubberFor } from "../model/secrets.ts";
import type { CheckOptions, CheckTools, Finding, Probe } from "./check.ts";
import { probeExec } from "./exec.ts";
import { probePort, requestDirectly } from "./http/direct.ts";
import { probeHttp } from "./http/url.ts";
import { probeLogs } from "./logs.ts";
import { resultOf } from "./result.ts";
import { probeTcp } from "./tcp/tcp.ts";

export type { CheckOptions, CheckTools } from "./check.ts";
export { isSilent } from "./http/front.ts";
export { listeningPorts } from "./listening.ts";

const KINDS: { [Check in DirectCheck as Check["kind"]]: Probe<Check> } = {
  http: probePort,
  tcp: probeTcp,
  exec: probeExec,
  logs: probeLogs,
};

/** Makes every check but the pages: each URL once, and each direct check for every container. */
export function runChecks(
  service: Pick<Service, "http" | "direct">,
  containers: Container[],
  tools: CheckTools,
  options: CheckOptions = {},
): Promise<ProbeResult[]> {
  return Promise.all([
    ...service.http.map((check) => probeHttp(check, tools.scrub, tools.clock)),
    ...containers.flatMap((container) =>
      [...service.direct.filter(({ labelled }) => !labelled), ...labelChecks(container.labels).checks].map(
        (check) => runDirectCheck(check, container, tools, options),
      ),
    ),
  ]);
}

export function runDirectCheck(
  check: DirectCheck,
  container: Container,
  tools: CheckTools,
  options: CheckOptions = {},
): Promise<ProbeResult> {
  const probe = KINDS[check.kind] as Probe<DirectCheck>;
  return resultFor(container, check.kind, tools, () => probe(check, container, tools, options));
}

/** Makes a URL check's request at the container's own address, past whatever stands in front of it. */
export function probeDirectly(
  check: HttpCheck,
  container: Container,
  port: number,
  tools: CheckTools,
): Promise<ProbeResult> {
  // The URL's certificate is the proxy's, so its `tls` says nothing of the container behind it.
  const request = { ...check, tls: undefined };
  return resultFor(container, "http", tools, () => requestDirectly(request, container, port, tools));
}

function resultFor(
  container: Container,
  kind: DirectCheck["kind"],
  tools: CheckTools,
  probe: () => Promise<Finding>,
): Promise<ProbeResult> {
  const scrub = scrubberFor(container, tools.scrub);
  return resultOf({ kind, containerId: container.id }, { scrub, clock: tools.clock }, probe);
}
