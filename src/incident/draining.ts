import type { Container } from "../model/container.ts";
import { allPass, type Diagnosis, type ProbeResult } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import { MINUTE } from "../model/time.ts";
import { isComposeReplica } from "./selection.ts";

const SHORTEST_DRAIN_MS = MINUTE;

/**
 * A rolling deploy starts a new replica, waits until it is healthy, and then fails the old one's check on purpose,
 * so that the proxy drains it. For a minute, or a longer `deploy_grace`, that is no fault.
 * `sound` are the replicas that pass.
 */
export function draining(
  container: Container,
  sound: Container[],
  { deployGraceMs }: Pick<Service, "deployGraceMs">,
  nowMs: number,
): Diagnosis | undefined {
  // Compose creates all replicas before it starts any. Others that came within a minute may have come up together.
  const apartMs = isComposeReplica(container) ? 0 : MINUTE;
  const newer = sound.find(
    (each) =>
      each.createdAtMs - Math.max(container.startedAtMs ?? 0, container.createdAtMs) > apartMs &&
      nowMs - soundSinceMs(each) < Math.max(deployGraceMs, SHORTEST_DRAIN_MS),
  );
  const reason = `probably being drained by a deploy: the newer ${newer?.name} has just become healthy`;
  return newer && { kind: "held", hold: "deploy", reason };
}

/** The latest moment at which it can have first passed. Docker keeps only the last few probes. */
function soundSinceMs({ createdAtMs, health }: Container): number {
  const oldestPassMs = health?.probes.find(({ passed }) => passed)?.startedAtMs ?? createdAtMs;
  return Math.min(oldestPassMs, createdAtMs + (health?.needsMs ?? 0));
}

/** The same, for a replica that fails one of heal's direct checks while a newer one passes them. */
export function sparingDrained(
  diagnosis: Diagnosis,
  probes: ProbeResult[],
  serving: Container[],
  service: Pick<Service, "deployGraceMs">,
  nowMs: number,
): Diagnosis {
  if (diagnosis.kind !== "failing" || diagnosis.fault !== "http") return diagnosis;
  const sound = serving.filter(({ id }) => {
    const own = probes.filter(({ containerId }) => containerId === id);
    return allPass(own);
  });
  const holds = diagnosis.targets.map((target) => draining(target, sound, service, nowMs));
  const targets = diagnosis.targets.filter((_, index) => !holds[index]);
  return targets.length === 0 && holds[0] ? holds[0] : { ...diagnosis, targets };
}
