import { setTimeout as sleep } from "node:timers/promises";
import type { Outcome } from "../model/action.ts";
import type { Job } from "../model/job.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import { findGroup, groupRuns, signalGroup } from "../store/process-group.ts";

const GRACE_MS = 10 * SECOND;
const KILL_WAIT_MS = 5 * SECOND;
const POLL_MS = 100;

/** Ends a job that another process started, once its identity is confirmed. */
export async function endJob(job: Job): Promise<Outcome> {
  const standing = findGroup(job);
  if (standing.kind === "alive") return endProcessGroup(standing.group);
  const why = standing.kind === "gone" ? "have ended already" : "cannot be identified from here";
  return { outcome: "failed", detail: `its processes ${why}`, needsPerson: standing.kind === "foreign" };
}

/** TERM, then KILL. The caller must know that the group is the one it means. */
export async function endProcessGroup(group: number): Promise<Outcome> {
  if (signalGroup(group, "SIGTERM") === "refused") {
    return { outcome: "failed", detail: `this user may not end process group ${group}`, needsPerson: true };
  }
  // A stopped process would not see the TERM.
  signalGroup(group, "SIGCONT");
  if (await empties(group, GRACE_MS)) return { outcome: "done", detail: "it ended on SIGTERM" };
  signalGroup(group, "SIGKILL");
  if (await empties(group, KILL_WAIT_MS)) {
    return { outcome: "done", detail: `it outlived SIGTERM by ${formatSpan(GRACE_MS)} and was killed` };
  }
  return { outcome: "failed", detail: `process group ${group} still runs after SIGKILL`, needsPerson: true };
}

async function empties(group: number, withinMs: number): Promise<boolean> {
  const untilMs = performance.now() + withinMs;
  while (groupRuns(group)) {
    if (performance.now() >= untilMs) return false;
    await sleep(POLL_MS);
  }
  return true;
}
