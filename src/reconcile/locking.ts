import { hasCode } from "../model/error.ts";
import type { LoopName, LoopReport } from "../model/report.ts";
import { SECOND } from "../model/time.ts";
import { type Acquisition, describeHolder, type Holder, type Takeover } from "../store/lock.ts";
import type { Host } from "./host.ts";
import { auditRun, countRun, reportDamage } from "./run-record.ts";
import { notice, raiseTrouble } from "./troubles.ts";

const POLL_MS = 100;

const TAKEOVERS: Record<Takeover["cause"], string> = {
  dead: "which died without releasing it",
  stale: "which had stopped refreshing it",
  ended: "which was past its deadline and has been ended",
};

/** Takes the lock, waiting up to `waitMs`, and notes what earlier runs left behind. */
export async function takeLock(
  host: Host,
  loop: LoopName | "daemon",
  waitMs: number,
  stop: AbortSignal,
): Promise<Acquisition> {
  const { clock, policy } = host;
  const untilMs = clock.nowMs() + waitMs;
  for (let tries = 0; ; tries++) {
    const acquisition = await host.acquire({ loop, runMs: policy.limits.runMs });
    if (acquisition.kind === "acquired") {
      try {
        noteInheritance(host, acquisition.takeover);
      } catch (error) {
        acquisition.lock.release();
        throw error;
      }
    }
    if (acquisition.kind === "acquired" || clock.nowMs() >= untilMs || stop.aborted) return acquisition;
    if (tries === 0)
      host.progress(`Waiting for the lock, which is held by ${describeHolder(acquisition.holder)}`);
    await clock.sleep(POLL_MS, stop);
  }
}

/** The report of a run that did not get the lock. */
export function lockedOut(
  host: Host,
  loop: LoopName,
  holder: Holder | undefined,
  overdue: boolean,
): LoopReport {
  const reason = `the lock is held by ${describeHolder(holder)}`;
  const report = { loop, dryRun: false, services: [] };
  if (!overdue) return { ...report, stop: loop === "post-deploy" ? "unverified" : "skipped", reason };
  const text = `heal is blocked: ${reason}, which is past its deadline and cannot be ended from here.\nNext: end that process.`;
  host.store.change((change) => raiseTrouble(host, change, "lock", text));
  return { ...report, stop: "needs-human", reason: text };
}

/** The entry is not worth a long wait: the holder may be frozen in the middle of a write. */
export function auditSkipped({ directory, store }: Host, report: LoopReport): LoopReport {
  try {
    directory.guarded(() => store.change((change) => auditRun(change, report, false)), SECOND);
  } catch (error) {
    if (!hasCode(error, "state-busy")) throw error;
  }
  return report;
}

function noteInheritance(host: Host, takeover: Takeover | undefined): void {
  if (!takeover && host.store.read().damage.length === 0) return;
  host.store.change((change) => {
    reportDamage(host, change);
    if (!takeover) return;
    const text = `heal took over the lock from ${describeHolder(takeover.holder)}, ${TAKEOVERS[takeover.cause]}.`;
    change.audit({ kind: "lock", text });
    if (takeover.holder)
      countRun(change, takeover.holder.loop.replace("daemon", "watch"), "unverified", false, false);
    if (takeover.cause === "ended") notice(host, change, `${text}\nNext: heal log`);
  });
}
