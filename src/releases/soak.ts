import type { Assessment } from "../incident/assessment.ts";
import { isAside, isStandIn, orchestratorOf } from "../incident/selection.ts";
import type { Container } from "../model/container.ts";
import type { ServiceHistory } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";

/** The containers of a passing service, if they are one release that has run for `soak` with no restart or failure. */
export function soaked(
  service: Service,
  { containers, serving, snapshot }: Assessment,
  memory: ServiceHistory,
): Container[] {
  const sinceMs = snapshot.atMs - service.soakMs;
  const sound = (container: Container): boolean =>
    container.imageId === serving[0]?.imageId &&
    !isStandIn(container) &&
    !isAside(container) &&
    !orchestratorOf(container) &&
    (container.startedAtMs ?? 0) <= sinceMs &&
    !snapshot.history.events.some(
      ({ containerId, action, atMs }) =>
        containerId === container.id && action === "health_status: unhealthy" && atMs > sinceMs,
    );
  return containers.length === serving.length && serving.every(sound) && (memory.failedAtMs ?? 0) <= sinceMs
    ? serving
    : [];
}
