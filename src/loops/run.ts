import { Gate } from "../gate/gate.ts";
import { HealError, hasCode } from "../model/error.ts";
import type { LoopName, LoopReport } from "../model/report.ts";
import { formatSpan } from "../model/time.ts";
import { holdOn } from "../policy/holds.ts";
import type { Lock } from "../store/lock.ts";
import { Deadline } from "./deadline.ts";
import type { Host, Run } from "./host.ts";
import { lockedOut, takeLock } from "./locking.ts";
import { recordFailure, recordRun } from "./run-record.ts";
import { clearTrouble, raiseTrouble, trackTrouble } from "./troubles.ts";

export type Findings = Pick<LoopReport, "stop" | "services" | "reason"> & {
  /** What kept the loop from finishing its work. */
  failure?: HealError;
};

export type LoopBody = (run: Run) => Promise<Findings>;

/** What every loop shares: the lock, the deadline, the record of the run, and a loud failure. */
export async function runLoop(
  host: Host,
  loop: LoopName,
  body: LoopBody,
  stop: AbortSignal,
  lockWaitMs = 0,
): Promise<LoopReport> {
  if (host.dryRun) return runWithin(host, loop, body, stop, undefined);
  const acquisition = await takeLock(host, loop, lockWaitMs, stop);
  if (acquisition.kind === "busy") return lockedOut(host, loop, acquisition.holder, acquisition.overdue);
  try {
    // What earlier runs could not deliver goes out meanwhile.
    void host.notifier.deliver();
    return await runWithin(host, loop, body, stop, acquisition.lock);
  } finally {
    acquisition.lock.release();
  }
}

export function isEngineTrouble(error: unknown): error is HealError {
  return hasCode(error, "engine-unreachable", "engine-forbidden", "engine-refused");
}

async function runWithin(
  host: Host,
  loop: LoopName,
  body: LoopBody,
  stop: AbortSignal,
  lock: Lock | undefined,
): Promise<LoopReport> {
  const { runMs } = host.policy.limits;
  const deadline = new Deadline(host.clock, runMs);
  const signal = AbortSignal.any([stop, deadline.signal]);
  const run: Run = {
    ...host,
    loop,
    signal,
    gate: lock && new Gate({ ...host, loop, lock, signal }),
    whileDeploying: (work) => whileDeploying(host, deadline, lock, work),
  };
  void deadline.start();
  try {
    const givenUp = deadline.hopeless.then((): Findings => ({ stop: "unverified", services: [] }));
    const findings = await Promise.race([body(run), givenUp]);
    return conclude(host, loop, {
      ...findings,
      failure: findings.failure ?? (deadline.signal.aborted ? overran(runMs) : undefined),
    });
  } catch (error) {
    if (!isEngineTrouble(error)) throw error;
    return conclude(host, loop, { stop: "unverified", services: [], failure: error });
  } finally {
    deadline.stop();
  }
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
    host.ledger.change((change) => raiseTrouble(host, change, "deploy", text));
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

function conclude(host: Host, loop: LoopName, { failure, ...findings }: Findings): LoopReport {
  const { ledger, policy, clock, dryRun } = host;
  if (failure) {
    const report = recordFailure(
      host,
      loop,
      failure,
      (state) => !!holdOn(undefined, policy, state, clock.nowMs()),
    );
    const stop =
      failure.code === "run-overdue" && findings.services.length > 0 ? "budget-spent" : "unverified";
    return { ...report, dryRun, stop, services: findings.services, reason: failure.message };
  }
  const report = { loop, dryRun, ...findings };
  ledger.change((change) => {
    for (const kind of ["policy", "engine", "lock", "overdue", "deploy", "bug"] as const)
      clearTrouble(host, change, kind);
    const full = host.fullDisk();
    trackTrouble(
      host,
      change,
      "disk",
      full &&
        `The disk of ${full} is full. heal has released its reserve, so repairs go on for now.\nNext: df -h ${full}`,
    );
    recordRun(change, report, true);
  });
  return report;
}
