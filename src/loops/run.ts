import { Gate } from "../gate/gate.ts";
import { HealError, hasCode } from "../model/error.ts";
import type { LoopName, LoopReport, Stop } from "../model/report.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import { holdOn } from "../policy/holds.ts";
import { describeHolder, type Holder, type Takeover } from "../store/lock.ts";
import type { Host, Run } from "./host.ts";
import { countRun, recordFailure, recordRun, reportDamage } from "./run-record.ts";
import { clearTrouble, notice, raiseTrouble, trackTrouble } from "./troubles.ts";

export type Findings = Pick<LoopReport, "stop" | "services" | "reason"> & {
  /** What kept the loop from finishing its work. */
  failure?: HealError;
};

export type LoopBody = (run: Run) => Promise<Findings>;

/** The run stops this much before its limit, so that it can end its children and write down where it stood. */
const WRAP_UP_MS = 5 * SECOND;

/** What every loop shares: the lock, the deadline, the record of the run, and a loud failure. */
export async function runLoop(
  host: Host,
  loop: LoopName,
  body: LoopBody,
  stop: AbortSignal,
): Promise<LoopReport> {
  if (host.dryRun) return withinLimit(host, loop, stop, (signal) => body({ ...host, loop, signal }));

  const acquisition = await host.acquire({ loop, runMs: host.policy.limits.runMs });
  if (acquisition.kind === "busy") return skip(host, loop, acquisition.holder, acquisition.overdue);
  const { lock, takeover } = acquisition;
  try {
    noteInheritance(host, takeover);
    // What earlier runs could not deliver goes out meanwhile.
    void host.notifier.deliver();
    return await withinLimit(host, loop, stop, (signal) =>
      body({ ...host, loop, signal, gate: new Gate({ ...host, loop, lock, signal }) }),
    );
  } finally {
    lock.release();
  }
}

async function withinLimit(
  host: Host,
  loop: LoopName,
  stop: AbortSignal,
  work: (signal: AbortSignal) => Promise<Findings>,
): Promise<LoopReport> {
  const { runMs } = host.policy.limits;
  const wrapUpMs = Math.min(WRAP_UP_MS, runMs / 5);
  const deadline = new AbortController();
  const finished = new AbortController();
  const overdue = async (): Promise<Findings> => {
    await host.clock.sleep(runMs - wrapUpMs, finished.signal);
    deadline.abort();
    // A call that hangs must not keep the run alive.
    await host.clock.sleep(wrapUpMs / 2, finished.signal);
    return { stop: "unverified", services: [] };
  };
  try {
    const findings = await Promise.race([work(AbortSignal.any([stop, deadline.signal])), overdue()]);
    return conclude(host, loop, {
      ...findings,
      failure: findings.failure ?? (deadline.signal.aborted ? overran(runMs) : undefined),
    });
  } catch (error) {
    if (!isEngineTrouble(error)) throw error;
    return conclude(host, loop, { stop: "unverified", services: [], failure: error });
  } finally {
    finished.abort();
  }
}

export function isEngineTrouble(error: unknown): error is HealError {
  return hasCode(error, "engine-unreachable", "engine-forbidden", "engine-refused");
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
    const stop: Stop =
      failure.code === "run-overdue" && findings.services.length > 0 ? "budget-spent" : "unverified";
    return { ...report, dryRun, stop, services: findings.services, reason: failure.message };
  }
  const report = { loop, dryRun, ...findings };
  ledger.change((change) => {
    for (const kind of ["policy", "engine", "lock", "overdue", "bug"] as const)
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

function skip(host: Host, loop: LoopName, holder: Holder | undefined, overdue: boolean): LoopReport {
  const reason = `the lock is held by ${describeHolder(holder)}`;
  if (!overdue) return { loop, dryRun: false, stop: "skipped", reason, services: [] };
  const text = `heal is blocked: ${reason}, which is past its deadline and cannot be ended from here.\nNext: end that process.`;
  host.ledger.change((change) => raiseTrouble(host, change, "lock", text));
  return { loop, dryRun: false, stop: "needs-human", reason: text, services: [] };
}

const TAKEOVERS: Record<Takeover["cause"], string> = {
  dead: "which died without releasing it",
  stale: "which had stopped refreshing it",
  ended: "which was past its deadline and has been ended",
};

/** What this run finds left behind by earlier ones. */
function noteInheritance(host: Host, takeover: Takeover | undefined): void {
  if (!takeover && host.ledger.read().damage.length === 0) return;
  host.ledger.change((change) => {
    reportDamage(host, change);
    if (!takeover) return;
    const text = `heal took over the lock from ${describeHolder(takeover.holder)}, ${TAKEOVERS[takeover.cause]}.`;
    change.audit({ kind: "lock", text });
    if (takeover.holder) countRun(change, takeover.holder.loop, "unverified", false);
    if (takeover.cause === "ended") notice(host, change, `${text}\nNext: heal log`);
  });
}
