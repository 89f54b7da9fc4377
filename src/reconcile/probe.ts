import type { Assessment } from "../incident/assessment.ts";
import { needsProbes } from "../incident/diagnosis.ts";
import { mayBeLoading } from "../incident/direct-checks.ts";
import { reachabilityOf } from "../incident/pages.ts";
import { hasMoved } from "../incident/path.ts";
import { brokenHop } from "../incident/proxies.ts";
import { isUnhealthyFromStart } from "../incident/readiness.ts";
import type { Subject } from "../incident/roster.ts";
import { membersOf } from "../incident/selection.ts";
import type { Container } from "../model/container.ts";
import type { ProbeResult } from "../model/diagnosis.ts";
import type { HttpCheck } from "../model/policy.ts";
import type { Checks, Ports } from "./ports.ts";

/** Where a service answers at once at its new address, a proxy that takes this long is trying the old one. */
const STALE_PROXY_MS = 700;

export interface ProbePlan {
  /** The pages' servers are asked too. */
  withPages: boolean;
  /** A new release is probed even where Docker has already called it unhealthy. */
  isNew: boolean;
  routine: boolean;
}

/** Makes a service's checks and, where its URL is in doubt, the same request past its proxy. */
export async function probe(
  { service, proxy }: Subject,
  assessment: Assessment,
  { withPages, isNew, routine }: ProbePlan,
  checks: Checks,
): Promise<{ probes: ProbeResult[]; direct?: ProbeResult }> {
  const { diagnosis, serving, memory } = assessment;
  const options = { sinceMs: memory.graceFromMs, routine };
  const isUnhealthy = diagnosis.kind === "failing" && diagnosis.fault === "unhealthy";
  if (!needsProbes(assessment) && !(isNew && isUnhealthy) && !isUnhealthyFromStart(service, assessment)) {
    const isStore = mayBeLoading(service, diagnosis);
    return { probes: isStore ? await checks.run({ ...service, http: [] }, serving, options) : [] };
  }
  const http = withPages ? [...service.http, ...service.pages.map(reachabilityOf)] : service.http;
  const run = (urls: HttpCheck[]): Promise<ProbeResult[]> =>
    checks.run({ ...service, http: urls }, serving, options);
  const isMoved = hasMoved(memory);
  if (!proxy || http.length === 0 || !(isMoved || isNew || memory.failingSinceMs !== undefined))
    return { probes: await run(http) };

  const named = [...new Set(service.direct.flatMap((check) => (check.kind === "http" ? [check.port] : [])))];
  const ask = async (check: HttpCheck, container: Container): Promise<ProbeResult> => {
    const found = await checks.directly(check, container);
    // From a container of its own, heal cannot see what another listens on.
    const isBlind = named.length > 0 && !found.some(({ stage }) => stage === "response");
    return bestOf(isBlind ? await checks.directly(check, container, named) : found);
  };
  const asked = Promise.all(serving.flatMap((container) => http.map((check) => ask(check, container))));
  const direct = asked.then(
    (all) =>
      all.find(({ verdict, status = 500 }) => verdict === "fail" && status >= 500) ??
      all.find(({ verdict }) => verdict === "fail") ??
      all.find(({ verdict }) => verdict !== "pass") ??
      all[0],
  );
  const { status, tookMs = 0 } = (isMoved && (await direct)) || {};
  const timeoutMs = status === undefined ? Number.POSITIVE_INFINITY : Math.max(STALE_PROXY_MS, 4 * tookMs);
  const probes = await run(
    http.map((check) => ({ ...check, timeoutMs: Math.min(check.timeoutMs, timeoutMs) })),
  );
  if (!probes.some(({ verdict }) => verdict === "fail")) return { probes };

  // Where the service cannot be asked, the proxy has to show which of the two hangs. The URLs' results come first.
  const found = await direct;
  const at = http.findIndex((_, index) => probes[index]?.timedOut && probes[index].stage === "response");
  const proxyHangs = found?.verdict === "unknown" && !!http[at] && (await checks.isSilent(http[at]));
  return {
    probes: probes.map((each, index) => (index === at ? { ...each, proxyHangs } : each)),
    direct: found,
  };
}

/** Of several proxies in a row, the inner one at which a URL's request fails, if there is one. */
export async function probeHops(
  { service, hops = [] }: Subject,
  probes: ProbeResult[],
  { reader, checks, clock }: Pick<Ports, "reader" | "checks" | "clock">,
): Promise<string | undefined> {
  // The results of the URL checks come first.
  const check = service.http.find(
    (_, at) => probes[at]?.verdict === "fail" && probes[at].stage === "response",
  );
  if (!check || hops.length === 0) return undefined;
  const { listed, inspected } = await reader.snapshot((all) =>
    hops.flatMap(({ selector }) => membersOf(selector, all)),
  );
  const looks = hops.map(async (hop) => {
    const running = membersOf(hop.selector, listed)
      .flatMap(({ id }) => inspected.get(id) ?? [])
      .filter(({ status }) => status === "running");
    const answers = await Promise.all(running.map((container) => checks.directly(check, container)));
    return { ...hop, running, answers: answers.flat() };
  });
  return brokenHop(await Promise.all(looks), clock.nowMs());
}

/** Of a container's ports, the one that comes closest to passing. */
function bestOf(results: ProbeResult[]): ProbeResult {
  const found =
    results.find(({ verdict }) => verdict === "pass") ?? results.find(({ status }) => status) ?? results[0];
  // With no port to ask, nothing is known: heal may be unable to see what it listens on.
  return (
    found ?? {
      kind: "http",
      verdict: "unknown",
      stage: "connect",
      detail: "no port of it is known",
      sentAtMs: 0,
      tookMs: 0,
    }
  );
}
