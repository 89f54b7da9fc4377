import type { LoopReport } from "../model/report.ts";
import { MINUTE } from "../model/time.ts";
import type { Host } from "./host.ts";

const UNHEARD_MS = 10 * MINUTE;

/** Pings the dead man's switch after a whole pass. Its silence is the alarm of last resort. */
export async function pingHeartbeat(
  { policy, dryRun, ledger, clock, log, ping }: Host,
  { whole }: LoopReport,
): Promise<void> {
  if (!policy.heartbeat || dryRun || !whole) return;
  const unheard = ledger
    .read()
    .outbox.some(
      ({ message, settled }) =>
        message.event === "escalated" && settled.length === 0 && clock.nowMs() - message.atMs > UNHEARD_MS,
    );
  const problem = unheard
    ? "withheld, since no channel takes heal's call for help"
    : await ping(policy.heartbeat);
  if (problem) log.warn(`The heartbeat was not sent: ${problem}`);
}
