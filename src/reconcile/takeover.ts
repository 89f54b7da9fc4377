import { endDeploys } from "../incident/removal.ts";
import { describeHolder, type Holder, type Takeover } from "../model/claim.ts";
import { hasCode } from "../model/error.ts";
import type { LoopName, LoopReport } from "../model/report.ts";
import { SECOND } from "../model/time.ts";
import type { Ports } from "./ports.ts";
import { auditRun, countRun, reportDamage } from "./run-record.ts";
import { notice, raiseTrouble } from "./troubles.ts";

const CAUSES: Record<Takeover["cause"], string> = {
  dead: "which died without releasing them",
  stale: "which had stopped refreshing its lease",
  ended: "which was past its deadline and has been ended",
};

/** Frees the claims of runs that are dead or past their deadline, and notes what they left behind. */
export async function takeOver(ports: Ports): Promise<void> {
  const takeovers = await ports.leases.sweep();
  if (takeovers.length === 0 && ports.store.read().damage.length === 0) return;
  const isDeploying = ports.leases.running().some(({ loop }) => loop === "post-deploy");
  ports.store.change((change) => {
    reportDamage(ports, change);
    if (takeovers.some(({ holder }) => holder?.loop === "post-deploy") && !isDeploying)
      endDeploys(change.state, change.nowMs);
    for (const { holder, cause } of takeovers) {
      const text = `heal freed the claims of ${describeHolder(holder)}, ${CAUSES[cause]}.`;
      change.audit({ kind: "lock", text });
      if (holder) countRun(change, holder.loop.replace("daemon", "watch"), "unverified", false, false);
      if (cause === "ended") notice(ports, change, `${text}\nNext: heal log`);
    }
  });
}

export function blockedText(holder: Holder): string {
  return `heal is blocked by ${describeHolder(holder)}, which is past its deadline and cannot be ended from here.\nNext: end that process.`;
}

/** The report of a run that met another of its loop. */
export function skipFor(holder: Holder, loop: LoopName, ports: Ports): LoopReport {
  const { directory, store } = ports;
  const stop = holder.overdue ? "needs-human" : "skipped";
  const reason = holder.overdue ? blockedText(holder) : `another run is at work: ${describeHolder(holder)}`;
  const report: LoopReport = { loop, dryRun: false, services: [], stop, reason };
  if (holder.overdue) store.change((change) => raiseTrouble(ports, change, "lock", reason));
  try {
    // The entry is not worth a long wait: the holder may be frozen in the middle of a write.
    directory.guarded(() => store.change((change) => auditRun(change, report, false)), SECOND);
  } catch (error) {
    if (!hasCode(error, "state-busy")) throw error;
  }
  return report;
}
