import type { Container } from "../model/container.ts";
import type { Failing, ProbeResult, ServiceHistory } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import { SECOND } from "../model/time.ts";
import type { Assessment } from "./assessment.ts";
import { DEFAULT_TOLERATE_MS, STABLE_MS, settleMsOf } from "./condition.ts";
import { crashedBeforeGrace, eventsOfRun } from "./container-history.ts";

/** A release that has failed before gets this long to show that it is different now. */
const SECOND_CHANCE_MS = 2 * SECOND;
/** A good release that answered wrongly for this long before it passed is one that warms up. */
export const WARM_UP_MS = 2 * SECOND;

/** What is known of a new release that heal may go back from. */
export interface NewRelease {
  failedBefore: boolean;
  /** Its CPU shows that it is still starting. Unset until that has been measured. */
  busy?: boolean;
}

/** A known-good release has shown that it starts, so its stand-in always keeps its `settle`. */
export const STAND_IN: NewRelease = { failedBefore: false, busy: true };

/** When the service last had a fresh start of any kind. */
export function beganAtMs({ serving, memory }: Pick<Assessment, "serving" | "memory">): number {
  return Math.max(memory.graceFromMs ?? 0, ...serving.map(({ startedAtMs = 0 }) => startedAtMs));
}

/** The time to start that a person has asked for, by `settle` or a start period. */
export function askedStartMs({ settleMs = 0 }: Service, { serving }: Pick<Assessment, "serving">): number {
  return Math.max(settleMs, ...serving.map(({ health }) => health?.startPeriodMs ?? 0));
}

/** It is within `settle` of a start, and has not passed since. */
export function isYoung(service: Service, assessment: Assessment, nowMs: number): boolean {
  const began = beganAtMs(assessment);
  const settleMs = Math.max(0, ...assessment.serving.map((container) => settleMsOf(service, container)));
  return nowMs - began < settleMs && (assessment.memory.passedAtMs ?? 0) < began;
}

/** Docker has restarted it this often, and it is down again or does not count as stable yet. */
export function keepsCrashing(
  { restartCount, status, startedAtMs = 0 }: Container,
  nowMs: number,
  times = 2,
): boolean {
  return (
    restartCount >= times &&
    (status === "restarting" || (status === "running" && nowMs - startedAtMs < STABLE_MS))
  );
}

/** A new release that exits for the second time without ever passing need not show a whole crash loop. */
export function crashesAtStart({ containers, memory, snapshot }: Assessment): Failing | undefined {
  const targets = containers.filter(
    (each) =>
      each.status === "restarting" &&
      keepsCrashing(each, snapshot.atMs) &&
      !crashedBeforeGrace(memory.sightings?.[each.id]?.restartsAtMs ?? [], memory),
  );
  const [first] = targets;
  if (!first) return undefined;
  const cause = first.oomKilled ? ", out of memory (OOM)" : "";
  const reason = `crash loop: it has exited ${first.restartCount} times as it started${cause}`;
  return { kind: "failing", fault: "crash-loop", reason, targets };
}

/** No answer, or a gateway's word that it got none: what a sound release gives while it starts. */
export function isUnanswered({ status }: ProbeResult): boolean {
  return status === undefined || (status >= 502 && status <= 504);
}

/** As wget and curl report it, where Docker's healthcheck is the only check. */
const WRONG_STATUS = /\b(HTTP\/[\d.]+|error:) (4\d\d|50[01])\b/;

/** Since when the healthcheck's output has shown only wrong answers. Any other failure may be that of a start. */
export function healthcheckWrongSinceMs({ serving }: Pick<Assessment, "serving">): number | undefined {
  const times = serving.flatMap(({ health, startedAtMs = 0 }) => {
    const probes = health?.probes.filter((probe) => probe.startedAtMs >= startedAtMs) ?? [];
    return probes[probes.findLastIndex(({ output }) => !WRONG_STATUS.test(output)) + 1]?.startedAtMs ?? [];
  });
  return times.length > 0 ? Math.min(...times) : undefined;
}

/** Docker calls it unhealthy within `settle` of its start, and neither Docker nor heal has seen it pass since. */
export function isUnhealthyFromStart(service: Service, assessment: Assessment): boolean {
  const { diagnosis, memory, snapshot } = assessment;
  const hasYetToPass = (container: Container): boolean => {
    const { startedAtMs = 0, health } = container;
    return (
      Math.abs(snapshot.atMs - startedAtMs) < settleMsOf(service, container) &&
      (memory.passedAtMs ?? 0) < startedAtMs &&
      !health?.probes.some((probe) => probe.passed && probe.startedAtMs > startedAtMs) &&
      // Docker keeps only five probes.
      !eventsOfRun(container, snapshot).some(({ action }) => action === "health_status: healthy")
    );
  };
  return (
    diagnosis.kind === "failing" && diagnosis.fault === "unhealthy" && diagnosis.targets.every(hasYetToPass)
  );
}

/** As curl, wget, pg_isready and the usual runtimes report a server that is not up yet. */
const NOT_LISTENING = /refused|(couldn.t|can.t|cannot|failed to) connect|no response|rejecting connections/i;

/** Whether a release that has worked is only slow to start, although Docker calls it unhealthy. */
export function isSlowToStart(service: Service, assessment: Assessment, probes: ProbeResult[]): boolean {
  if (!isUnhealthyFromStart(service, assessment)) return false;
  const { serving, memory } = assessment;
  if (probes.some(({ verdict }) => verdict === "fail"))
    return memory.wrongSinceMs === undefined || !!memory.warmsUp;
  const answers = probes.some(({ verdict }) => verdict === "pass");
  return serving.some(({ health }) => {
    const last = health?.probes.at(-1);
    if (!last || last.passed) return false;
    const isOutdated = answers && last.startedAtMs < (memory.answersSinceMs ?? Number.POSITIVE_INFINITY);
    // `curl -s` and `wget -q` do not say why they failed.
    const isSilent = !last.output && /\b(curl|wget)\b/.test(health?.check?.command.join(" ") ?? "");
    return isOutdated || isSilent || NOT_LISTENING.test(last.output);
  });
}

/** Whether the service itself gives a wrong answer. `direct` is the URL's request at its own address. */
export function answersWrongly(
  misses: ProbeResult[],
  direct: ProbeResult | undefined,
  assessment: Pick<Assessment, "serving">,
): boolean {
  const own = [
    ...misses.filter(({ containerId }) => containerId),
    ...(direct?.verdict === "fail" ? [direct] : []),
  ];
  const overHttp = own.filter(({ kind }) => kind === "http");
  if (overHttp.some(isUnanswered)) return false;
  if (misses.some((miss) => miss.containerId && !isUnanswered(miss))) return true;
  // A proxy that routes by health answers 404 for a container that Docker has not passed yet.
  const mayBeUnrouted =
    direct?.verdict === "unknown" && assessment.serving.some(({ health }) => health?.status === "starting");
  // The proxy may rewrite the path, so a 404 at the container's own address proves nothing alone.
  return (
    misses.some((miss) => !isUnanswered(miss) && !(mayBeUnrouted && miss.status === 404)) ||
    (direct?.status ?? 0) >= 500
  );
}

/**
 * When the wrong answers of a new release make it a failed one, before its `settle` is over. Unset where it
 * shows a sign of still starting, since haste must never cost a sound, slow release.
 */
export function failedReleaseAtMs(
  service: Service,
  assessment: Pick<Assessment, "serving" | "memory">,
  { wrongSinceMs, warmsUp }: ServiceHistory,
  { failedBefore, busy }: NewRelease,
  nowMs: number,
): number | undefined {
  if (wrongSinceMs === undefined || busy || (warmsUp && !failedBefore)) return undefined;
  if (nowMs < beganAtMs(assessment) + askedStartMs(service, assessment)) return undefined;
  const tolerateMs = service.tolerateMs ?? DEFAULT_TOLERATE_MS;
  const atMs = wrongSinceMs + (failedBefore ? Math.min(tolerateMs, SECOND_CHANCE_MS) : tolerateMs);
  return busy === undefined ? Math.max(atMs, nowMs + SECOND / 4) : atMs;
}
