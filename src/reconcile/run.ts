import { setMaxListeners } from "node:events";
import type { Gate } from "../gate/gate.ts";
import { HealError, isEngineTrouble } from "../model/error.ts";
import type { LoopName, LoopReport } from "../model/report.ts";
import type { Change } from "../model/state.ts";
import { formatSpan } from "../model/time.ts";
import { Claims } from "../store/claims.ts";
import { conclude } from "./conclusion.ts";
import { Deadline } from "./deadline.ts";
import type { Ports } from "./ports.ts";
import { Records } from "./records.ts";
import { skipFor, takeOver } from "./takeover.ts";
import { removeStrayTrials } from "./trial-removal.ts";
import { raiseTrouble } from "./troubles.ts";

/** One run of one loop. */
export interface Run {
  /** For the audit log and the run's record. Nothing decides by it. */
  loop: LoopName;
  ports: Ports;
  records: Records;
  /** Both are unset in a dry run, which therefore cannot change anything. */
  claims?: Claims;
  gate?: Gate;
  /** Aborted at the run's deadline, or when heal is asked to stop. */
  signal: AbortSignal;
  /** Unset in the daemon's watchdog, which has no end. */
  deadline?: Deadline;
}

export type LoopResult = Omit<LoopReport, "loop" | "dryRun"> & {
  /** What kept the loop from finishing its work. */
  failure?: HealError;
  /** It did only part of the loop's work, and is no run of its schedule. */
  partial?: boolean;
  /** False for a loop that does not ask the engine, and so cannot say that it is back. */
  reachedEngine?: boolean;
  /** Goes into the write that ends the run. */
  last?(change: Change): void;
};

export interface Loop {
  name: LoopName;
  /** Several may run at once, kept apart by their claims. Otherwise a run that meets another is skipped. */
  concurrent?: boolean;
  body(run: Run): Promise<LoopResult>;
}

/** `stop` also ends a remedy that is running. `retire` lets it finish, and only begins nothing new. */
export interface Signals {
  stop: AbortSignal;
  retire?: AbortSignal;
}

/** What every loop shares: the lease, the deadline, the record of the run, and a loud failure. */
export async function runLoop(ports: Ports, loop: Loop, signals: Signals): Promise<LoopReport> {
  if (!ports.openGate) return runWithin(ports, loop, signals);
  const { leases, notifier, policy } = ports;
  const { runMs } = policy.limits;
  await takeOver(ports);
  const lease = loop.concurrent ? leases.open(loop.name, runMs) : leases.openAlone(loop.name, runMs);
  if ("pid" in lease) return skipFor(lease, loop.name, ports);
  const claims = new Claims(leases, { loop: loop.name, runMs }, lease);
  try {
    // What earlier runs could not deliver goes out meanwhile.
    void notifier.deliverDue();
    return await runWithin(ports, loop, signals, claims);
  } finally {
    claims.releaseAll();
  }
}

/** `ending` ends a remedy that is running, and `signal` keeps new work from beginning. */
export function openRun(base: Omit<Run, "gate">, ending: AbortSignal): Run {
  const { loop, ports, records, claims, signal } = base;
  return {
    ...base,
    gate: claims && ports.openGate?.({ ...ports, loop, claims, write: records.write, signal, ending }),
  };
}

async function runWithin(
  ports: Ports,
  loop: Loop,
  { stop, retire }: Signals,
  claims?: Claims,
): Promise<LoopReport> {
  const { clock, store, policy } = ports;
  const beganMs = clock.nowMs();
  const deadline = new Deadline(clock, policy.limits.runMs);
  const ending = linked([stop, deadline.signal]);
  const winding = linked([ending.signal, ...(retire ? [retire] : [])]);
  const { signal } = winding;
  const run = openRun(
    { loop: loop.name, ports, records: new Records(store, clock), claims, signal, deadline },
    ending.signal,
  );
  void deadline.start();
  try {
    const givenUp = deadline.hopeless.then((): LoopResult => ({ stop: "unverified", services: [] }));
    const result = await Promise.race([removeStrayTrials(run).then(() => loop.body(run)), givenUp]);
    const failure = result.failure ?? (deadline.signal.aborted ? overran(policy.limits.runMs) : undefined);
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
export function linked(sources: AbortSignal[]): { signal: AbortSignal; unlink(): void } {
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

/** Lifts the run's time limit, which starts anew afterwards. */
export async function untimed<T>({ deadline, claims, ports }: Run, work: () => Promise<T>): Promise<T> {
  deadline?.stop();
  claims?.lease.extend(undefined);
  try {
    return await work();
  } finally {
    void deadline?.start();
    claims?.lease.extend(ports.policy.limits.runMs);
  }
}

/** A deploy command is never ended. Past the run's limit a person is told. */
export function whileDeploying<T>(run: Run, work: () => Promise<T>): Promise<T> {
  const { ports } = run;
  const { runMs } = ports.policy.limits;
  const ended = new AbortController();
  const watchOver = async (): Promise<void> => {
    await ports.clock.sleep(runMs, ended.signal);
    if (ended.signal.aborted) return;
    const text = `The deploy command has run for more than ${formatSpan(runMs)}. heal will not end it, since it may be migrating data, and leaves its services alone until it ends.\nNext: look at the deploy's output.`;
    ports.progress(text);
    ports.store.change((change) => raiseTrouble(ports, change, "deploy", text));
  };
  watchOver().catch((error) => ports.log.warn(`Could not report an overlong deploy: ${error}`));
  return untimed(run, work).finally(() => ended.abort());
}

function overran(runMs: number): HealError {
  return new HealError(
    "run-overdue",
    `The run reached its limit of ${formatSpan(runMs)} and was stopped.`,
    "Run `heal log` to see what took so long, or raise limits.run in the policy.",
  );
}
