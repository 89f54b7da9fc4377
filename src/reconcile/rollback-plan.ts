import { allowlistRefusal, ownershipRefusal } from "../incident/allowlist.ts";
import { hostBudgetRefusal } from "../incident/budget.ts";
import { holdOn, pauseOn } from "../incident/holds.ts";
import { areNamedTogether, areOfOneDeploy } from "../incident/neighbours.ts";
import type { Seen } from "../incident/observation.ts";
import { isAside, isOneOff, isStandIn, isUp, realName, selects } from "../incident/selection.ts";
import { COMPOSE_PROJECT } from "../model/labels.ts";
import type { Swap } from "../model/release.ts";
import { findCandidate } from "../releases/candidate.ts";
import { releaseNamed } from "../releases/going-back.ts";
import { overviewOf } from "../releases/overview.ts";
import { runningRelease } from "../releases/running.ts";
import type { Observed } from "./observer.ts";
import type { Run } from "./run.ts";

export interface Refusal {
  kind: "refused";
  reason: string;
  cure: string;
}

export type RollbackPlan = { runningId?: string } & (
  | { kind: "swap"; swap: Swap & { releaseId: string } }
  /** What was asked for runs already. */
  | { kind: "there"; release: string; releaseId?: string }
  | Refusal
);

/** Where a service would go back to on a person's word, or why it cannot. It changes nothing. */
export async function planRollback(
  { seen, record }: Observed,
  to: string | undefined,
  run: Run,
): Promise<RollbackPlan> {
  const { ports, signal } = run;
  const { subject, assessment } = seen;
  const { name } = subject.service;
  const running = await runningRelease(name, assessment.containers, assessment.snapshot.listed, ports);
  const { releases, standIn } = overviewOf(name, record, ports.releaseStore, running);
  const wanted = to === undefined ? undefined : releaseNamed(to, name, releases);
  const runningId = running.id;
  const there = wanted ? wanted.running && wanted.image : standIn;
  if (there) return { kind: "there", release: there, releaseId: runningId, runningId };

  const refusal = obstacleTo(seen, run);
  if (refusal) return { ...refusal, runningId };
  const list = `heal releases ${name}`;
  if (wanted && !wanted.stored) {
    const why =
      wanted.standing === "lost" ? wanted.reason : "it is not among the known-good releases that heal keeps";
    return { ...refused(`heal cannot start ${wanted.image}: ${why}`, list), runningId };
  }
  const { verified, plan } = await findCandidate(
    "rollback",
    subject.service,
    assessment,
    { ...ports, signal },
    { to: wanted?.id },
  );
  const releaseId = plan?.swap.releaseId;
  if (plan && releaseId) return { kind: "swap", swap: { ...plan.swap, releaseId }, runningId };
  return {
    ...refused(verified.reason, `deploy a release that works. For what heal has kept: ${list}`),
    runningId,
  };
}

export function refused(reason: string, cure: string): Refusal {
  return { kind: "refused", reason, cure };
}

/** The gate asks all this again. Asked first, each refusal can name its cure. */
function obstacleTo(
  { subject: { service }, diagnosis, assessment }: Seen,
  { ports }: Run,
): Refusal | undefined {
  const { policy, store, clock, ownIds } = ports;
  const { name } = service;
  const [state, nowMs] = [store.read(), clock.nowMs()];
  const pause = pauseOn(name, state, nowMs);
  const hold = holdOn(name, policy, state, nowMs);
  const isStopped = diagnosis.kind === "held" && diagnosis.hold !== "deploy";
  const obstacles: [string | false | undefined, string][] = [
    [
      allowlistRefusal(service, "rollback", nowMs),
      `deploy the earlier release yourself. For next time, give ${name} \`allow: [rollback]\` in the policy`,
    ],
    [
      assessment.containers.map((container) => ownershipRefusal(container, ownIds)).find(Boolean),
      "deploy the earlier release yourself",
    ],
    [
      hold && `it is ${hold}`,
      pause
        ? `heal resume${pause.service ? ` ${name}` : ""}, then: heal rollback ${name}`
        : "wait for the window's end, or deploy the earlier release yourself",
    ],
    [isStopped && `it is held: ${diagnosis.reason}`, `let it run again, then: heal rollback ${name}`],
    [(diagnosis.kind === "held" || diagnosis.kind === "unknown") && diagnosis.reason, `heal explain ${name}`],
    [hostBudgetRefusal(service, policy, state, nowMs), "raise limits.per_hour in the policy, or wait"],
  ];
  const [reason, cure = ""] = obstacles.find(([each]) => each) ?? [];
  return reason ? refused(reason, cure) : undefined;
}

export interface Companion {
  name: string;
  watched: boolean;
  /** The policy says so. Otherwise it only runs the same image. */
  named: boolean;
}

/** What goes with a service: by the policy's word, or since one deploy gave both their image. */
export function companionsOf({ seen, roster }: Observed): Companion[] {
  const { service } = seen.subject;
  const { containers, snapshot } = seen.assessment;
  const [own] = containers;
  const others = roster.watched.map((each) => each.service).filter(({ name }) => name !== service.name);
  const found = new Map<string, Companion>();
  for (const container of snapshot.listed) {
    if (!own || container.imageId !== own.imageId || selects(service.selector, container)) continue;
    if (!isUp(container) || isAside(container) || isOneOff(container)) continue;
    if (container.labels[COMPOSE_PROJECT] !== own.labels[COMPOSE_PROJECT]) continue;
    if (isStandIn(own) !== isStandIn(container) || !areOfOneDeploy(container, own)) continue;
    const owner = others.find(({ selector }) => selects(selector, container));
    const name = owner?.name ?? realName(container);
    found.set(name, { name, watched: !!owner, named: false });
  }
  for (const { name } of others.filter((other) => areNamedTogether(service, other)))
    found.set(name, { name, watched: true, named: true });
  return [...found.values()];
}
