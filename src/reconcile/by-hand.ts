import { describeHolder } from "../model/claim.ts";
import { HealError } from "../model/error.ts";
import type { CommandName } from "../model/report.ts";
import { claimForDeploy } from "./deploy-claim.ts";
import type { Ports } from "./ports.ts";
import { type LoopResult, type Run, runLoop } from "./run.ts";

/** A run that a person has started and reads. What goes wrong in it is thrown, and calls nobody. */
export async function runByHand<T>(
  name: CommandName,
  ports: Ports,
  stop: AbortSignal,
  work: (run: Run) => Promise<T>,
): Promise<T> {
  let ended: PromiseSettledResult<T> | undefined;
  const body = async (run: Run): Promise<LoopResult> => {
    [ended] = await Promise.allSettled([work(run)]);
    return { stop: "goal-met", services: [], partial: true };
  };
  await runLoop({ ...ports, byHand: true }, { name, concurrent: true, body }, { stop });
  await ports.notifier.deliver();
  if (ended?.status === "fulfilled") return ended.value;
  throw (
    ended?.reason ??
    new HealError(
      "run-overdue",
      `The ${name} did not end within limits.run.`,
      "See how things stand: heal status",
    )
  );
}

/** Keeps other runs away from these services until this one ends. */
export async function claimByHand(run: Run, names: string[], waitMs: number): Promise<void> {
  const { rival } = await claimForDeploy(run, names, false, waitMs);
  if (!rival) return;
  throw new HealError(
    "state-busy",
    `Nothing was changed, since ${describeHolder(rival)} is still at work on ${names.length > 1 ? "one of these services" : names[0]}.`,
    `Try again when it has ended. To follow it: heal log ${names[0]} --follow`,
  );
}
