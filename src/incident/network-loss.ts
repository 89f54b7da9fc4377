import type { Container, Snapshot } from "../model/container.ts";
import type { Diagnosis, Fault } from "../model/diagnosis.ts";
import type { Service } from "../model/policy.ts";
import { networkOwnerOf, sharesNetworkOf } from "./selection.ts";
import { liesAhead } from "./set-back.ts";

/** A container can run, and pass a healthcheck on its own loopback, while nothing can reach it. */
export function networkLoss(
  container: Container,
  snapshot: Snapshot,
  { deployGraceMs }: Pick<Service, "deployGraceMs">,
): Diagnosis | undefined {
  const failing = (fault: Fault, reason: string): Diagnosis => ({
    kind: "failing",
    fault,
    reason,
    targets: [container],
  });
  const { lostNetwork, name } = container;
  if (lostNetwork?.rejoins)
    return failing("network-cut", `the engine has dropped it from ${lostNetwork.name}`);
  // A person may have cut it off on purpose, and a restart would not connect it again.
  if (lostNetwork) {
    const cure = `recreate it, or run: docker network connect ${lostNetwork.name} ${name}`;
    return failing("ambiguous", `it runs with no network, so nothing can reach it; ${cure}`);
  }
  if (!container.networkOwner) return undefined;

  const listedOwner = networkOwnerOf(container, snapshot.listed);
  if (!listedOwner) {
    const removal = snapshot.history.events.findLast(
      (event) =>
        event.action === "destroy" && sharesNetworkOf(container, { ...event, id: event.containerId }),
    );
    const gone = `${removal?.name ?? "the container"}, whose network it shares, has been removed`;
    // Stopped, it could not start again, so only a new container mends it.
    return removal && snapshot.atMs - removal.atMs < deployGraceMs
      ? { kind: "held", hold: "deploy", reason: `${gone}: a deploy may be under way` }
      : failing("ambiguous", `it has no network: ${gone}; recreate ${name}, since it cannot be restarted`);
  }
  const owner = snapshot.inspected.get(listedOwner.id);
  if (owner?.status === "exited")
    return { kind: "unknown", reason: `it has no network while ${owner.name} is down`, passing: true };
  // It keeps the old namespace, with only loopback, once the owner has restarted.
  const [ownerMs = 0, ownMs = 0] = [owner?.startedAtMs, snapshot.inspected.get(container.id)?.startedAtMs];
  const setBackBetween = liesAhead(ownerMs, snapshot.atMs) && !liesAhead(ownMs, snapshot.atMs);
  if (owner?.status !== "running" || ownerMs <= ownMs || setBackBetween) return undefined;
  return failing("network-cut", `it lost its network when ${owner.name} restarted`);
}
