import type { Policy } from "../model/policy.ts";
import type { LoopReport } from "../model/report.ts";
import { incidentsOf, type State } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import { keyOf } from "../notify/outbox.ts";
import type { Ports } from "./ports.ts";

const UNHEARD_MS = 10 * MINUTE;

/** Pings the dead man's switch after a whole pass. Its silence is the alarm of last resort. */
export async function pingHeartbeat(
  { policy, store, clock, log, ping }: Ports,
  { whole, dryRun }: LoopReport,
): Promise<void> {
  if (!policy.heartbeat || dryRun || !whole) return;
  const unheard = isUnheard(store.read(), policy, clock.nowMs());
  const problem = unheard
    ? "withheld, since no channel takes heal's call for help"
    : await ping(policy.heartbeat);
  if (problem) log.warn(`The heartbeat was not sent: ${problem}`);
}

function isUnheard({ outbox, channels, services }: State, { notify }: Policy, nowMs: number): boolean {
  const stuck = outbox.some(
    ({ message, settled }) =>
      message.event === "escalated" && settled.length === 0 && nowMs - message.atMs > UNHEARD_MS,
  );
  const allRefuse =
    notify.length > 0 && notify.every((channel) => channels[keyOf(channel)]?.failure?.permanent);
  return (
    stuck ||
    (allRefuse && [...services.values()].flatMap(incidentsOf).some(({ escalatedAtMs }) => escalatedAtMs))
  );
}
