import type { Container, ContainerSummary, Snapshot } from "../model/container.ts";
import type { ContainerHistory, Diagnosis } from "../model/diagnosis.ts";
import { COMPOSE_HOOK, COMPOSE_PROJECT, COMPOSE_SERVICE } from "../model/labels.ts";
import { SECOND } from "../model/time.ts";
import { dependenciesOf } from "./roster.ts";
import { isComposeReplica, isStandIn, isUp } from "./selection.ts";

/** By then Compose has started a job again whose failure is that of an earlier deploy. */
const RERUN_MS = 30 * SECOND;

function isUnstarted(container: ContainerSummary): boolean {
  return container.status === "created" && isComposeReplica(container);
}

/** Compose runs `pre_start` hooks in containers of their own, and keeps the one that fails. */
function hooksBefore(container: ContainerSummary, listed: ContainerSummary[]): ContainerSummary[] {
  return listed.filter(
    ({ labels }) =>
      labels[COMPOSE_HOOK] &&
      [COMPOSE_PROJECT, COMPOSE_SERVICE].every((key) => labels[key] === container.labels[key]),
  );
}

/** It, and what it needs that Compose has not started either. A stand-in takes the place of such a one. */
function unstartedWith(container: ContainerSummary, listed: ContainerSummary[]): ContainerSummary[] {
  const found = new Set([container]);
  for (const each of found)
    for (const { container: needed } of dependenciesOf(each, listed))
      if (isUnstarted(needed) || isStandIn(needed)) found.add(needed);
  return [...found];
}

function jobsBefore(container: ContainerSummary, listed: ContainerSummary[]): ContainerSummary[] {
  return dependenciesOf(container, listed)
    .filter(({ condition }) => condition === "service_completed_successfully")
    .map((each) => each.container);
}

/** Why Compose created this container and did not start it. `known` outlasts the removal of what failed. */
export function whyHeldBack(container: Container, snapshot: Snapshot, known?: string): string | undefined {
  if (!isUnstarted(container)) return undefined;
  const { listed, history, atMs } = snapshot;
  const chain = unstartedWith(container, listed);
  const hook = chain
    .flatMap((each) => hooksBefore(each, listed))
    .find(({ listedExitCode }) => listedExitCode);
  if (hook) return `the pre_start hook ${hook.name} exited with code ${hook.listedExitCode}`;

  const isNews = ({ id }: ContainerSummary): boolean =>
    atMs - container.createdAtMs > RERUN_MS ||
    history.events.some(
      (event) => event.containerId === id && event.action === "die" && event.atMs >= container.createdAtMs,
    );
  const job = chain
    .flatMap((each) => jobsBefore(each, listed))
    .find((each) => each.status === "exited" && each.listedExitCode && isNews(each));
  return job ? `the job ${job.name} that it awaits exited with code ${job.listedExitCode}` : known;
}

/** A release that Compose holds back is never started. Its service counts as missing, so a known-good one may return. */
export function heldBack(
  container: Container,
  { heldBack: why }: ContainerHistory,
  listed: ContainerSummary[],
): Diagnosis | undefined {
  if (!isUnstarted(container)) return undefined;
  if (hooksBefore(container, listed).some(isUp))
    return { kind: "held", hold: "deploy", reason: "Compose is running its pre_start hook" };
  if (!why) return undefined;
  return { kind: "failing", fault: "missing", reason: `Compose held it back: ${why}`, targets: [container] };
}
