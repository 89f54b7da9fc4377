import { statusOf } from "../incident/status.ts";
import { describeHolder } from "../model/claim.ts";
import { HealError } from "../model/error.ts";
import { recordOf } from "../model/state.ts";
import { overviewOf } from "../releases/overview.ts";
import { readDaemonSign } from "../store/daemon-sign.ts";
import { runningHolders } from "../store/lease-record.ts";
import { FileReleaseStore } from "../store/release-store.ts";
import type { GlobalOptions } from "./options.ts";
import { print, printJson } from "./output.ts";
import { serviceDetail } from "./service/detail.ts";
import { serviceJson, serviceLines } from "./service/detail-output.ts";
import { findStateSetting, readState, requireServices } from "./setting.ts";
import { statusJson } from "./status-json.ts";
import { statusLines } from "./status-text.ts";

interface StatusOptions extends GlobalOptions {
  prometheus?: boolean;
}

export async function statusCommand(options: StatusOptions, [service]: string[] = []): Promise<number> {
  if (options.prometheus && service !== undefined)
    throw new HealError(
      "usage",
      "The metrics cover every service.",
      "Write it like: heal status --prometheus",
    );
  if (options.prometheus) return (await import("./metrics.ts")).metricsCommand(options);
  const setting = findStateSetting(options);
  const { policy, invalid, directory } = setting;
  if (service !== undefined) await requireServices([service], setting);
  const state = readState(directory);
  const nowMs = Date.now();
  const holders = runningHolders(directory);
  const status = statusOf(
    state,
    policy,
    holders.map(({ loop }) => loop),
    nowMs,
    readDaemonSign(directory, nowMs),
    directory.isBlocked,
  );
  const store = new FileReleaseStore(directory);
  if (service !== undefined) {
    const detail = serviceDetail(service, { status, state, policy, holders, store, nowMs });
    if (!options.quiet || !detail.ok) {
      if (options.json) printJson(serviceJson(detail));
      else print(serviceLines(detail, nowMs));
    }
    return detail.ok ? (invalid ? 2 : 0) : 1;
  }

  const releases = new Map(
    status.services.map(({ name }) => [name, overviewOf(name, recordOf(state, name), store)]),
  );
  const lock = holders.map(describeHolder).join(", ") || undefined;
  if (!options.quiet || !status.ok) {
    if (options.json) printJson({ ...statusJson(status, releases), lock: lock ?? null });
    else print(statusLines(status, releases, lock, nowMs));
  }
  if (!status.ok) return 1;
  return invalid ? 2 : 0;
}
