import type { Container } from "../model/container.ts";
import type { Failing } from "../model/diagnosis.ts";
import type { Assessment } from "./assessment.ts";
import { FAULTS } from "./faults.ts";
import { keepsCrashing } from "./readiness.ts";

/** What has changed since the plan was made, if the plan no longer holds. */
export function changeSince(
  planned: Failing,
  target: Container | undefined,
  fresh: Assessment,
): string | undefined {
  const { diagnosis } = fresh;
  const now = target && fresh.containers.find(({ id }) => id === target.id);
  if (target && !now) return `${target.name} is gone or has been replaced`;
  // A new release's crashes count before the engine's word alone would call them a loop.
  const isUnjudged = diagnosis.kind === "starting" || diagnosis.kind === "healthy";
  if (planned.fault === "crash-loop" && isUnjudged && now && keepsCrashing(now, fresh.snapshot.atMs))
    return undefined;
  // Of a fault that it cannot see, the engine is asked no more than that nothing has moved.
  const seenByEngine = !FAULTS[planned.fault].hidden;
  // A service that still serves is never touched while one of its replicas is down.
  if (planned.fault === "degraded" && diagnosis.kind !== "healthy")
    return `it is now ${diagnosis.kind}: ${diagnosis.reason}`;
  // A healthcheck that cannot run says nothing against the evidence of other checks.
  const isUnseen = diagnosis.kind === "unknown" && !(planned.fault === "upstream" && now);
  if (seenByEngine ? diagnosis.kind !== "failing" : diagnosis.kind === "held" || isUnseen) {
    return `it is now ${diagnosis.kind}: ${diagnosis.reason}`;
  }
  if (seenByEngine && diagnosis.kind === "failing") {
    const stillAffected = !target || diagnosis.targets.some(({ id }) => id === target.id);
    if (diagnosis.fault !== planned.fault || !stillAffected)
      return `the fault has changed: ${diagnosis.reason}`;
  }
  const loops = [planned, planned.fault === "unwanted" && diagnosis].some(
    (each) => each && "fault" in each && each.fault === "crash-loop",
  );
  if (!target || !now || loops) return undefined;
  if (now.run !== target.run) return `${target.name} has been started anew`;
  if (now.status !== target.status) return `${target.name} is now ${now.status}`;
  return now.status === "running" && !fresh.serving.includes(now)
    ? `${target.name} is being stopped`
    : undefined;
}
