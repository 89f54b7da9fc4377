import type { Container } from "../model/container.ts";
import type { Diagnosis, Failing } from "../model/diagnosis.ts";
import type { Incident } from "../model/incident.ts";
import type { Service } from "../model/policy.ts";
import type { ServiceRecord } from "../model/state.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import { allowlistRefusal } from "./allowlist.ts";
import type { Seen } from "./observation.ts";
import { beganAtMs } from "./readiness.ts";
import { isStandIn } from "./selection.ts";

/** A proxy that runs again has found its upstream within this time, or will not. */
const RECONNECT_MS = 3 * SECOND;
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
}

export function upstreamFault(behind: string, reason: string, targets: Container[]): Failing {
  return { kind: "failing", fault: "upstream", reason: `it does not reach ${behind}: ${reason}`, targets };
}

export function withNeighbours(
  seen: Seen,
  record: ServiceRecord,
  around: Neighbourhood,
  nowMs: number,
): Diagnosis {
  const { diagnosis, assessment } = seen;
  if (assessment.serving.length === 0 || assessment.diagnosis.kind === "failing" || diagnosis.kind === "held")
    return diagnosis;
  return (
    split(seen, around, nowMs) ??
    staleUpstream(seen, record, around, nowMs) ??
    (diagnosis.kind === "healthy" ? restartDue(seen, record, around, nowMs) : undefined) ??
    diagnosis
  );
}

/** A proxy is at fault where a service behind it answers directly and not through it. */
function staleUpstream(
  seen: Seen,
  { incident }: ServiceRecord,
  { behind }: Neighbourhood,
  nowMs: number,
): Diagnosis | undefined {
  const { subject, assessment, memory } = seen;
  const isUnderRepair = incident?.fault === "upstream";
  const broken = behind.find(
    ({ diagnosis }) =>
      "fault" in diagnosis && diagnosis.fault === "path" && (diagnosis.kind === "failing" || isUnderRepair),
  );
  if (!broken || (subject.service.allow.length === 0 && !incident)) return undefined;
  const failing = upstreamFault(broken.subject.service.name, broken.diagnosis.reason, assessment.serving);
  const isYoung = nowMs - beganAtMs({ ...assessment, memory }) < RECONNECT_MS;
  if (isUnderRepair && (isYoung || assessment.diagnosis.kind === "starting"))
    return { kind: "starting", reason: failing.reason };
  return assessment.diagnosis.kind === "starting"
    ? undefined
    : { ...failing, sinceMs: broken.memory.failingSinceMs };
}

/** Compose's `restart: true`. */
function restartDue(
  { subject, assessment }: Seen,
  { incident }: ServiceRecord,
  around: Neighbourhood,
  nowMs: number,
): Failing | undefined {
  if (!incident && (!around.affordable || allowlistRefusal(subject.service, "restart", nowMs)))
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
  return (
    isOfDeploy && !replaced.sameRelease && (named || (imageId === replaced.imageId && !replaced.sameImage))
  );
}
