import { statusOf } from "../incident/status.ts";
import { describeHolder } from "../model/claim.ts";
import { readDaemonSign } from "../store/daemon-sign.ts";
import { runningHolders } from "../store/lease-record.ts";
import type { GlobalOptions } from "./options.ts";
import { print, printJson } from "./output.ts";
import { findStateSetting, readState } from "./setting.ts";
import { statusJson } from "./status-json.ts";
import { statusLines } from "./status-text.ts";

interface StatusOptions extends GlobalOptions {
  prometheus?: boolean;
}

export async function statusCommand(options: StatusOptions): Promise<number> {
  if (options.prometheus) return (await import("./metrics.ts")).metricsCommand(options);
  const { policy, invalid, directory } = findStateSetting(options);
  const nowMs = Date.now();
  const holders = runningHolders(directory);
  const status = statusOf(
    readState(directory),
    policy,
    holders.map(({ loop }) => loop),
    nowMs,
    readDaemonSign(directory, nowMs),
    directory.isBlocked,
  );
  const lock = holders.map(describeHolder).join(", ") || undefined;
  if (!options.quiet || !status.ok) {
    if (options.json) printJson({ ...statusJson(status), lock: lock ?? null });
    else print(statusLines(status, lock, nowMs));
  }
  if (!status.ok) return 1;
  return invalid ? 2 : 0;
}
