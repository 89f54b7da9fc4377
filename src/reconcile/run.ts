import { setMaxListeners } from "node:events";
import { Gate } from "../gate/gate.ts";
import { HealError, isEngineTrouble } from "../model/error.ts";
import type { LoopName, LoopReport } from "../model/report.ts";
import { formatSpan } from "../model/time.ts";
import type { Lock } from "../store/lock.ts";
import { conclude } from "./conclusion.ts";
import { Deadline } from "./deadline.ts";
import type { Host, LockUse, Run } from "./host.ts";
import { auditSkipped, lockedOut, takeLock } from "./locking.ts";
import { raiseTrouble } from "./troubles.ts";

export type LoopResult = Pick<
  LoopReport,
  "stop" | "services" | "reason" | "notes" | "changedHost" | "whole"
> & {
  /** What kept the loop from finishing its work. */
  failure?: HealError;
  /** It looked only at what an event named, and is no run of the loop's schedule. */
  partial?: boolean;
};

export type LoopBody = (run: Run) => Promise<LoopResult>;

/** What every loop shares: the lock, the deadline, the record of the run, and a loud failure. */
export async function runLoop(
  host: Host,
  loop: LoopName,
  body: LoopBody,
  stop: AbortSignal,
  lockWaitMs = 0,
): Promise<LoopReport> {
  if (host.dryRun) return runWithin(host, loop, body, { stop });
  const acquisition = await takeLock(host, loop, lockWaitMs, stop);
  if (acquisition.kind === "busy")
    return auditSkipped(host, lockedOut(host, loop, acquisition.holder, acquisition.overdue));
  try {
    // What earlier runs could not deliver goes out meanwhile.
    void host.notifier.deliverDue();
    return await runWithin(
      host,
      loop,
      body,
      { stop },
      { lock: acquisition.lock, withLock: (work) => work() },
    );
  } finally {
    acquisition.lock.release();
  }
}

/** `stop` also ends a remedy that is running. `retire` lets it finish, and only begins nothing new. */
export async function runWithin(
  host: Host,
  loop: LoopName,
  body: LoopBody,
  { stop, retire }: { stop: AbortSignal; retire?: AbortSignal },
  lockUse?: LockUse,
): Promise<LoopReport> {
  const lock = lockUse?.lock;
  const beganMs = host.clock.nowMs();
  const { runMs } = host.policy.limits;
  const deadline = new Deadline(host.clock, runMs);
  const ending = linked([stop, deadline.signal]);
  const winding = linked([ending.signal, ...(retire ? [retire] : [])]);
  const { signal } = winding;
  const run: Run = {
    ...host,
    loop,
    signal,
    gate: lock && new Gate({ ...host, loop, lock, signal, ending: ending.signal }),
    withLock: (work) => (lockUse ? lockUse.withLock(work) : work()),
    whileDeploying: (work) => whileDeploying(host, deadline, lock, work),
  };
  void deadline.start();
  try {
    const givenUp = deadline.hopeless.then((): LoopResult => ({ stop: "unverified", services: [] }));
    const result = await Promise.race([body(run), givenUp]);
    const failure = result.failure ?? (deadline.signal.aborted ? overran(runMs) : undefined);
    return conclude(run, beganMs, { ...result, failure, partial: result.partial || signal.aborted });
  } catch (error) {
    if (!isEngineTrouble(error)) throw error;
    return conclude(run, beganMs, { stop: "unverified", services: [], failure: error });
  } finally {
    deadline.stop();
    ending.unlink();
    winding.unlink();
  }
}

/** Like AbortSignal.any, which on Node 20 leaves a trace of every run in the daemon's own signal. */
function linked(sources: AbortSignal[]): { signal: AbortSignal; unlink(): void } {
  const joint = new AbortController();
  const abort = (): void => joint.abort();
  // Every waiting service listens for the end of the run.
  setMaxListeners(0, joint.signal, ...sources);
  for (const source of sources) source.addEventListener("abort", abort);
  if (sources.some(({ aborted }) => aborted)) abort();
  const unlink = (): void => {
    for (const source of sources) source.removeEventListener("abort", abort);
  };
  return { signal: joint.signal, unlink };
}

/** A deploy command is never ended. Past the run's limit a person is told, and the limit starts anew after it. */
async function whileDeploying<T>(
  host: Host,
  deadline: Deadline,
  lock: Lock | undefined,
  work: () => Promise<T>,
): Promise<T> {
  const { runMs } = host.policy.limits;
  const ended = new AbortController();
  deadline.stop();
  lock?.extend(undefined);
  const watchOver = async (): Promise<void> => {
    await host.clock.sleep(runMs, ended.signal);
    if (ended.signal.aborted) return;
    const text = `The deploy command has run for more than ${formatSpan(runMs)}. heal will not end it, since it may be migrating data, and repairs nothing until it ends.\nNext: look at the deploy's output.`;
    host.progress(text);
    host.store.change((change) => raiseTrouble(host, change, "deploy", text));
  };
  watchOver().catch((error) => host.log.warn(`Could not report an overlong deploy: ${error}`));
  try {
    return await work();
  } finally {
    ended.abort();
    lock?.extend(runMs);
    void deadline.start();
  }
}

function overran(runMs: number): HealError {
  return new HealError(
    "run-overdue",
    `The run reached its limit of ${formatSpan(runMs)} and was stopped.`,
    "Run `heal log` to see what took so long, or raise limits.run in the policy.",
  );
}
