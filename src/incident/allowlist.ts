import type { Container } from "../model/container.ts";
import type { Service } from "../model/policy.ts";
import { isSwapAction } from "../model/release.ts";
import { formatInstant } from "../model/time.ts";
import { orchestratorOf } from "./selection.ts";

/** Why the policy does not allow this action on this service, if it does not. Deny is the default. */
export function allowlistRefusal(service: Service, action: string, nowMs: number): string | undefined {
  const permission = service.allow.find((each) => each.action === action);
  if (!permission) return `${action} is not in the allowlist of ${service.name}`;
  if (permission.untilMs !== undefined && nowMs > permission.untilMs) {
    return `the permission for ${action} expired at ${formatInstant(permission.untilMs)}`;
  }
  return undefined;
}

/** Why no policy can let heal touch this container, if none can. */
export function ownershipRefusal(container: Container, ownIds: string[]): string | undefined {
  if (ownIds.some((id) => container.id.startsWith(id))) return `${container.name} is heal's own container`;
  const orchestrator = orchestratorOf(container);
  return orchestrator && `${container.name} belongs to ${orchestrator}, and is left to it`;
}

export function keepsReleases({ allow }: Pick<Service, "allow">): boolean {
  return allow.some(({ action }) => isSwapAction(action));
}
