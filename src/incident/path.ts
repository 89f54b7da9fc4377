import type { Failing, ProbeResult, ServiceHistory } from "../model/diagnosis.ts";
import { SECOND } from "../model/time.ts";
import type { Assessment } from "./assessment.ts";
import { isUnanswered } from "./readiness.ts";

/** A proxy that looks its upstream up by itself has followed a move within this time. */
export const FOLLOW_MS = 1.5 * SECOND;

/** Its address has changed, and it has not passed since. */
export function hasMoved({ movedAtMs = 0, passedAtMs = 0 }: ServiceHistory): boolean {
  return movedAtMs > passedAtMs;
}

/** Notes where the containers are, and when that changed. A container that is down has not moved yet. */
export function withAddresses(memory: ServiceHistory, { serving, snapshot }: Assessment): ServiceHistory {
  const addresses = serving
    .flatMap((each) => each.addresses.map(({ ip }) => ip))
    .sort()
    .join();
  if (!addresses || addresses === memory.addresses) return memory;
  return { ...memory, addresses, movedAtMs: memory.addresses ? snapshot.atMs : undefined };
}

/** The URL fails, and the evidence points at the proxy in front of the service. */
export function proxyFault(
  proxy: string,
  probes: ProbeResult[],
  direct: ProbeResult | undefined,
  assessment: Assessment,
): Failing | undefined {
  const { serving, memory, diagnosis } = assessment;
  const misses = probes.filter(({ verdict }) => verdict === "fail");
  const [miss] = misses;
  if (!miss || misses.some(({ containerId }) => containerId) || diagnosis.kind === "held") return undefined;
  const path = { kind: "failing", fault: "path", via: proxy } as const;
  const reachedProxy = misses.some(({ stage }) => stage === "response");
  if (!reachedProxy) return { ...path, targets: [], reason: `${miss.detail}, at its proxy ${proxy}` };

  const stale = hasMoved(memory) && misses.every(isUnanswered);
  const passesOwn = passesOwnChecks(probes);
  // The proxy may rewrite the path, so any answer shows that the service is there, if something else says so too.
  const isThere =
    stale || (passesOwn && misses.every(isUnanswered)) || misses.every(({ status }) => status === 502);
  const answers = direct?.verdict === "pass" || (isThere && (direct?.status ?? 500) < 500);
  // Where its own address cannot be asked, its other checks speak for it, or a healthcheck that is as new as the address.
  const isVouchedFor =
    direct?.verdict === "unknown" &&
    misses.every(isUnanswered) &&
    (passesOwn || (stale && serving.every(({ health }) => health?.status === "healthy")));
  // A proxy that routes by health has no route until Docker has passed the container.
  const isUnrouted = diagnosis.kind === "starting" && (miss.status === 404 || miss.status === 503);
  // A proxy that only passes bytes on is silent with its upstream, which a healthcheck may show.
  const hangs =
    misses.some(({ proxyHangs }) => proxyHangs) && !serving.some(({ health }) => health?.failingSinceMs);
  const evidence = answers
    ? "although it answers at its own address"
    : isVouchedFor
      ? "although its other checks pass"
      : hangs && `and its proxy ${proxy} answers nothing at all`;
  if (!evidence || isUnrouted) return undefined;
  const reason = `${miss.detail}, ${evidence}`;
  const onward: Failing = {
    kind: "failing",
    fault: "http",
    reason: `unhealthy: ${miss.detail}`,
    targets: serving,
  };
  return { ...path, targets: [], reason, stale, onward };
}

/** A repair begins with the replica that fails the URL's request, and spares the others if that cures it. */
export function culpritFirst(failing: Failing, direct: ProbeResult | undefined): Failing {
  const rank = ({ id }: { id: string }): number =>
    direct?.verdict === "fail" && direct.containerId === id ? 0 : 1;
  return { ...failing, targets: failing.targets.toSorted((a, b) => rank(a) - rank(b)) };
}

function passesOwnChecks(probes: ProbeResult[]): boolean {
  return probes.some(({ containerId, verdict }) => containerId && verdict === "pass");
}

/** The URL fails, and no proxy is known to be at fault. */
export function urlFault(
  { stage, detail, port }: ProbeResult,
  probes: ProbeResult[],
  { diagnosis, serving }: Assessment,
): Failing {
  if (diagnosis.kind === "held")
    return {
      kind: "failing",
      fault: "ambiguous",
      reason: `${detail}, while ${diagnosis.reason}`,
      targets: [],
    };
  const vouched = serving.every(({ health }) => health?.status === "healthy");
  const ownsPort = serving.some(({ ports }) => ports.some(({ hostPort }) => hostPort === port));
  const answersItself = passesOwnChecks(probes.filter(({ kind }) => kind === "http"));
  if (stage === "response" || !(vouched || (!ownsPort && (stage === "tls" || answersItself))))
    return { kind: "failing", fault: "http", reason: `unhealthy: ${detail}`, targets: serving };
  const reason = `${detail}, although ${vouched ? "Docker's healthcheck passes" : "the container runs"}`;
  return {
    kind: "failing",
    fault: "path",
    reason,
    targets: [],
    closedPort: stage === "connect" ? port : undefined,
  };
}
