import type { Container } from "../model/container.ts";
import type { Diagnosis, Failing } from "../model/diagnosis.ts";
import type { Incident } from "../model/incident.ts";
import type { Service } from "../model/policy.ts";
import type { ServiceRecord } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import { allowlistRefusal } from "./allowlist.ts";
import { failsItself, isBrokenAt } from "./dependencies.ts";
import { countedTries } from "./life-cycle.ts";
import type { Seen } from "./observation.ts";
import { hasMoved } from "./path.ts";
import { RECONNECT_MS } from "./proxies.ts";
import { beganAtMs } from "./readiness.ts";
import { isStandIn } from "./selection.ts";

/** One deploy creates its containers within this time. */
const ONE_DEPLOY_MS = 10 * MINUTE;

/** What other services say of this one, whose own checks cannot see it. */
export interface Neighbourhood {
  /** Fresh looks at the services behind it whose URL has been failing. */
  behind: Seen[];
  /** The records of the services that Compose restarts it with. */
  restartsWith: Map<string, ServiceRecord>;
  /** The services that have gone back to a known-good release. */
  wentBack: { service: Service; replaced: NonNullable<Incident["replaced"]> }[];
  /** A repair of it is within the budgets. */
  affordable: boolean;
  /** Whether its ladder has a rung left for this fault. */
  mayRepair(failing: Failing): boolean;
}

/** A proxy's fault, from a look at the service that it does not reach. */
export function upstreamFault({ subject, diagnosis, memory }: Seen, proxy: Seen): Failing {
  const targets = proxy.assessment.serving;
  // One that was away already when the proxy started is none that it needs for a start.
  const absent = proxy.subject.absent?.find(({ passedAtMs }) =>
    targets.some(({ startedAtMs = 0 }) => startedAtMs < passedAtMs),
  )?.name;
  const reason = `it does not reach ${subject.service.name}: ${diagnosis.reason}`;
  const triesFromMs = diagnosis.kind === "failing" && hasMoved(memory) ? memory.movedAtMs : undefined;
  return { kind: "failing", fault: "upstream", reason, targets, triesFromMs, absent };
}

/** A proxy that runs. Its healthcheck may go through to the upstream, so `unhealthy` is no other fault. */
export function mayHaveLostUpstream({ assessment: { diagnosis, serving } }: Seen): boolean {
  return (
    serving.length > 0 &&
    (diagnosis.kind === "failing" ? diagnosis.fault === "unhealthy" : diagnosis.kind !== "held")
  );
}

export function withNeighbours(
  seen: Seen,
  record: ServiceRecord,
  around: Neighbourhood,
  nowMs: number,
): Diagnosis {
  const { diagnosis, assessment } = seen;
  if (diagnosis.kind === "held" || assessment.serving.length === 0) return diagnosis;
  return (
    (assessment.diagnosis.kind === "failing" ? undefined : split(seen, around, nowMs)) ??
    staleUpstream(seen, record, around, nowMs) ??
    (diagnosis.kind === "healthy" ? restartDue(seen, record, around, nowMs) : undefined) ??
    diagnosis
  );
}

/** A proxy is at fault where a service behind it answers directly and not through it. */
function staleUpstream(
  seen: Seen,
  { incident }: ServiceRecord,
  { behind, mayRepair }: Neighbourhood,
  nowMs: number,
): Diagnosis | undefined {
  const { subject, assessment, memory } = seen;
  const isUnderRepair = incident?.fault === "upstream";
  const faults = behind
    .filter(
      (each) =>
        isBrokenAt(each, subject.service.name) && (each.diagnosis.kind === "failing" || isUnderRepair),
    )
    .map((each) => ({ ...upstreamFault(each, seen), sinceMs: each.memory.failingSinceMs }));
  const mendable = faults.find(mayRepair);
  const failing = mendable ?? faults[0];
  if (!failing || !mayHaveLostUpstream(seen) || (subject.service.allow.length === 0 && !incident))
    return undefined;
  const isYoung = nowMs - beganAtMs({ ...assessment, memory }) < RECONNECT_MS;
  if (isUnderRepair && (isYoung || assessment.diagnosis.kind === "starting"))
    return { kind: "starting", reason: failing.reason };
  // This fault calls nobody, so it must not hide one of the proxy's own that does.
  return assessment.diagnosis.kind === "starting" || (!mendable && failsItself(seen)) ? undefined : failing;
}

/** Compose's `restart: true`. */
function restartDue(
  { subject, assessment }: Seen,
  record: ServiceRecord,
  around: Neighbourhood,
  nowMs: number,
): Failing | undefined {
  // A service that is well again gets its all-clear, and no call for a restart that heal cannot make.
  const isRefused = !around.affordable || allowlistRefusal(subject.service, "restart", nowMs);
  const wasTried = countedTries(record, undefined, nowMs).length > 0;
  if (record.incident?.fault !== "restart-due" && (isRefused || wasTried || record.incident?.gaveUp))
    return undefined;
  for (const [name, { memory }] of around.restartsWith) {
    const { restartedAtMs = 0 } = memory;
    const targets = assessment.serving.filter(({ startedAtMs = 0 }) => startedAtMs < restartedAtMs);
    if (targets.length > 0 && Math.abs(nowMs - restartedAtMs) < ONE_DEPLOY_MS) {
      const reason = `heal has restarted ${name}, and Compose asks that this one is restarted with it`;
      return { kind: "failing", fault: "restart-due", reason, targets };
    }
  }
  return undefined;
}

/** Services that go together go back together. */
function split(
  { subject: { service }, assessment }: Seen,
  { wentBack }: Neighbourhood,
  nowMs: number,
): Failing | undefined {
  const { containers } = assessment;
  if (allowlistRefusal(service, "rollback", nowMs) || containers.some(isStandIn)) return undefined;
  const partner = wentBack.find(
    (other) =>
      other.service.name !== service.name &&
      containers.some((each) => cameWith(each, other.replaced, areNamedTogether(service, other.service))),
  );
  const reason = `it came with the release of ${partner?.service.name} that was rolled back`;
  return partner && { kind: "failing", fault: "unwanted", reason, targets: containers };
}

export function areNamedTogether(a: Service, b: Service): boolean {
  return !!(a.together?.includes(b.name) || b.together?.includes(a.name));
}

export function areOfOneDeploy(a: { createdAtMs: number }, b: { createdAtMs: number }): boolean {
  return Math.abs(a.createdAtMs - b.createdAtMs) < ONE_DEPLOY_MS;
}

/** Whether one deploy made this container and the one that a swap has replaced. */
export function cameWith(
  { imageId, createdAtMs }: Pick<Container, "imageId" | "createdAtMs">,
  replaced: NonNullable<Incident["replaced"]>,
  named: boolean,
): boolean {
  const isOfDeploy = createdAtMs < replaced.atMs && areOfOneDeploy({ createdAtMs }, replaced);
  // What already ran beside the known-good release has nothing to go back from.
  const isNewer = createdAtMs > (replaced.knownGoodAtMs ?? 0);
  return (
    isOfDeploy &&
    !replaced.sameRelease &&
    ((named && isNewer) || (imageId === replaced.imageId && !replaced.sameImage))
  );
}
