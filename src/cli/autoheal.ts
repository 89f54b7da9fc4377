import { unusedAutohealVariables } from "../config/autoheal.ts";
import type { Log } from "../model/log.ts";
import type { Policy } from "../model/policy.ts";
import { formatSpan } from "../model/time.ts";
import { systemClock } from "./clock.ts";

/** Before the daemon's first look: says which of autoheal's variables have no effect, and waits out its start period. */
export async function beginAsAutohealWould(policy: Policy, log: Log, stop: AbortSignal): Promise<void> {
  for (const text of unusedAutohealVariables(policy, process.env)) log.warn(text);
  const waitMs = policy.autoheal?.startPeriodMs;
  if (!waitMs) return;
  log.info(`heal takes its first look in ${formatSpan(waitMs)}, as AUTOHEAL_START_PERIOD says`);
  await systemClock.sleep(waitMs, stop);
}
