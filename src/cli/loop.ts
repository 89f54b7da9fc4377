import { unusedAutohealVariables } from "../config/autoheal.ts";
import { HealError, hasCode, messageOf } from "../model/error.ts";
import type { Log } from "../model/log.ts";
import { exitCodeOf, type LoopName, type LoopReport } from "../model/report.ts";
import { HOUR } from "../model/time.ts";
import { pingHeartbeat } from "../reconcile/heartbeat.ts";
import type { Ports } from "../reconcile/ports.ts";
import { failureText, recordFailure } from "../reconcile/run-record.ts";
import type { StateDirectory } from "../store/directory.ts";
import { lastChannels, saveChannels } from "../store/last-channels.ts";
import { sendStateAlarm } from "./alarm.ts";
import { createLog } from "./diagnostics.ts";
import { printReport } from "./loop-output.ts";
import type { GlobalOptions } from "./options.ts";
import { isWorthAnAlarm } from "./policy-alarm.ts";
import { audienceOf, findSetting, type Setting } from "./setting.ts";
import { type Audience, openMessenger, openPorts } from "./wiring.ts";

/** Runs a loop as a command. However it fails, a person hears of it. */
export async function loopCommand(
  loop: LoopName,
  options: GlobalOptions,
  work: (ports: Ports, stop: AbortSignal, setting: Setting) => Promise<LoopReport>,
): Promise<number> {
  refuseRecursion();
  const dryRun = options.dryRun === true;
  const log = createLog();
  const setting = findSetting(options);
  const { policy, invalid, directory } = setting;
  const audience = audienceOf(setting);
  try {
    if (invalid) throw invalid;
    if (loop === "watch") for (const text of unusedAutohealVariables(policy, process.env)) log.warn(text);
    const messenger = openMessenger(audience, directory, { dryRun, log });
    // A deploy may bring a policy of its own, whose channels are not the host's.
    if (policy.file && !dryRun && (loop !== "post-deploy" || lastChannels(directory).length === 0))
      saveChannels(directory, policy.notify);
    const ports = openPorts(policy, directory, messenger, log, options);
    const report = await work(ports, stopSignal(), setting);
    printReport(report, options);
    await Promise.all([messenger.notifier.deliver(), pingHeartbeat(ports, report)]);
    return exitCodeOf(report);
  } catch (error) {
    // A deploy with a bad policy goes red in front of whoever started it, and says nothing of the host's policy.
    const seen =
      hasCode(error, "usage") || (invalid && (loop === "post-deploy" || !isWorthAnAlarm(invalid, directory)));
    if (!dryRun && !seen) await tellFailure(loop, error, audience, directory, log);
    if (options.json) {
      const reason = messageOf(error);
      printReport({ loop, dryRun, stop: "unverified", reason, services: [] }, options);
    }
    throw error;
  }
}

export function refuseRecursion(): void {
  const parent = process.env.HEAL_INVOKED_BY;
  if (!parent) return;
  throw new HealError(
    "recursion",
    `This loop was started by one of heal's own commands (HEAL_INVOKED_BY is "${parent}"), so it does nothing.`,
    "Take the call to heal out of that remedy or deploy command.",
  );
}

/** The first signal lets the action in hand finish. A second one ends heal at once. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(signal, () => (stop.signal.aborted ? process.exit(3) : stop.abort()));
  }
  return stop.signal;
}

export async function tellFailure(
  loop: LoopName,
  error: unknown,
  audience: Audience,
  directory: StateDirectory,
  log: Log,
): Promise<void> {
  try {
    if (hasCode(error, "state-busy")) throw error;
    // The entry point prints the error, so it need not be printed as a message too.
    const messenger = openMessenger(audience, directory, { log, silent: audience.notify.length === 0 });
    recordFailure(messenger, loop, error);
    await messenger.notifier.deliver();
  } catch {
    // With no state to remember it in, the alarm is repeated, but at most once an hour.
    if (!directory.alarmDue(Date.now(), HOUR)) return;
    await sendStateAlarm(audience, directory, failureText(error));
  }
}
