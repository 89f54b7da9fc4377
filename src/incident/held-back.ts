import type { Container, ContainerSummary } from "../model/container.ts";
import type { ContainerHistory, Diagnosis } from "../model/diagnosis.ts";
import { COMPOSE_HOOK, COMPOSE_PROJECT, COMPOSE_SERVICE } from "../model/labels.ts";
import { isComposeReplica, isUp } from "./selection.ts";

/** Compose runs `pre_start` hooks in containers of their own, and keeps the one that fails. */
function hooksBefore(container: Container, listed: ContainerSummary[]): ContainerSummary[] {
  if (container.status !== "created" || !isComposeReplica(container)) return [];
  return listed.filter(
    ({ labels }) =>
      labels[COMPOSE_HOOK] &&
      [COMPOSE_PROJECT, COMPOSE_SERVICE].every((key) => labels[key] === container.labels[key]),
  );
}

/** Why Compose created this container and did not start it, if a hook is the reason. */
export function failedHook(container: Container, listed: ContainerSummary[]): string | undefined {
  const hook = hooksBefore(container, listed).find(({ listedExitCode }) => listedExitCode);
  return hook && `its pre_start hook ${hook.name} exited with code ${hook.listedExitCode}`;
}

/** A release that Compose holds back is never started. Its service counts as missing, so a known-good one may return. */
export function heldBack(
  container: Container,
  { heldBack: why }: ContainerHistory,
  listed: ContainerSummary[],
): Diagnosis | undefined {
  if (hooksBefore(container, listed).some(isUp))
    return { kind: "held", hold: "deploy", reason: "Compose is running its pre_start hook" };
  if (!why || container.status !== "created") return undefined;
  return { kind: "failing", fault: "missing", reason: `Compose held it back: ${why}`, targets: [container] };
}
