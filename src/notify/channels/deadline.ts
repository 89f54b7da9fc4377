import { HealError, systemCode } from "../../model/error.ts";
import { formatSpan, SECOND } from "../../model/time.ts";
import type { Delivery } from "./channel.ts";

export const DELIVERY_TIMEOUT_MS = 10 * SECOND;
/** Lets an aborted attempt still report a status that it has already received. */
const WIND_DOWN_MS = 200;

/** Ends in time even if `attempt` ignores its signal. The signal also fires afterwards, to drop any socket. */
export async function withinDeadline(attempt: (signal: AbortSignal) => Promise<Delivery>): Promise<Delivery> {
  const overdue: Delivery = { kind: "failed", reason: `no answer in ${formatSpan(DELIVERY_TIMEOUT_MS)}` };
  const controller = new AbortController();
  const timers = [setTimeout(() => controller.abort(), DELIVERY_TIMEOUT_MS - WIND_DOWN_MS)];
  const backstop = new Promise<Delivery>((resolve) => {
    timers.push(setTimeout(resolve, DELIVERY_TIMEOUT_MS, overdue));
  });
  try {
    return await Promise.race([attempt(controller.signal), backstop]);
  } catch (error) {
    return controller.signal.aborted ? overdue : failureOf(error);
  } finally {
    for (const timer of timers) clearTimeout(timer);
    controller.abort();
  }
}

/** Only the code: an error's message may quote an address or a credential. */
export function failureOf(error: unknown): Delivery {
  if (error instanceof HealError) return { kind: "failed", reason: error.problem.replace(/\.$/, "") };
  return { kind: "failed", reason: systemCode(error) ?? (error instanceof Error ? error.name : "Error") };
}
