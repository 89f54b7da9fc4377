import { Daemon } from "../daemon/daemon.ts";
import { findEndpoint } from "../docker/endpoint.ts";
import { whenSocketIsStale } from "../docker/stale-socket.ts";
import { holdOn } from "../incident/holds.ts";
import { HealError, messageOf } from "../model/error.ts";
import type { Log } from "../model/log.ts";
import type { Policy } from "../model/policy.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import type { Host } from "../reconcile/host.ts";
import { claimTrouble, clearTrouble, raiseTrouble } from "../reconcile/troubles.ts";
import type { StateDirectory } from "../store/directory.ts";
import { lastChannels, saveChannels } from "../store/last-channels.ts";
import { beginAsAutohealWould } from "./autoheal.ts";
import type { BoardOptions } from "./board/options.ts";
import { createLog } from "./diagnostics.ts";
import { announceDaemon } from "./history.ts";
import { openHost, openVoice } from "./host.ts";
import { refuseRecursion, stopSignal, tellFailure } from "./loop.ts";
import { durationOption, type GlobalOptions } from "./options.ts";
import { isWorthAnAlarm } from "./policy-alarm.ts";
import { findSetting, openStateStore } from "./setting.ts";
import { systemdWatchdog } from "./systemd.ts";
import { keepHeapLean } from "./v8-flags.ts";
import { watchCommand } from "./watch.ts";

interface DaemonOptions extends BoardOptions {
  board?: boolean;
  interval?: string;
  smartInterval: string;
}

export async function daemonCommand(options: DaemonOptions): Promise<number> {
  refuseRecursion();
  const askedMs = options.interval === undefined ? undefined : durationOption("--interval", options.interval);
  if (!options.board && (options.port ?? options.listen ?? options.tokenFile) !== undefined) {
    throw new HealError(
      "usage",
      "--port, --listen and --token-file are options of the board.",
      "Add --board.",
    );
  }
  // What a daemon would do first is what one pass would do.
  if (options.dryRun) return watchCommand(options);
  const log = createLog(options.quiet ? "warn" : "info");
  const { policy, invalid, directory } = findSetting(options);
  if (invalid) {
    if (isWorthAnAlarm(invalid, directory))
      await tellFailure("watch", invalid, { notify: lastChannels(directory) }, directory, log);
    throw invalid;
  }
  directory.prepare();
  if (!directory.claim("daemon")) {
    throw new HealError(
      "usage",
      `Another heal daemon already runs on ${directory.root}.`,
      "One is enough. Stop it first, or send it SIGHUP to reload its policy.",
    );
  }

  const intervalMs = Math.max(askedMs ?? policy.autoheal?.intervalMs ?? 30 * SECOND, SECOND / 10);
  const stale = whenSocketIsStale(findEndpoint(process.env));
  const stop = AbortSignal.any([stopSignal(), stale]);
  await beginAsAutohealWould(policy, log, stop);
  let host = daemonHost(policy, directory, log, options);
  const systemd = systemdWatchdog(process.env, log);
  const daemon = new Daemon(host, {
    intervalMs,
    smartIntervalMs: Math.max(durationOption("--smart-interval", options.smartInterval), SECOND),
    stop,
    onTurn: systemd.alive,
    onFailure: (loop, error) => {
      log.warn(messageOf(error));
      return tellFailure(loop, error, host.policy, directory, log);
    },
  });
  process.on("SIGHUP", () => {
    try {
      host = reloaded(host, directory, options);
      daemon.reload(host);
    } catch (error) {
      log.warn(`The policy was not reloaded: ${messageOf(error)}`);
    }
  });
  log.info(
    `heal watches ${policy.file ?? "labelled containers"}, with a whole pass every ${formatSpan(intervalMs)}`,
  );
  if (options.board) (await import("./board/child.ts")).keepBoard(options, directory.root, log);
  keepHeapLean();
  systemd.ready();
  const announceStop = announceDaemon(directory, intervalMs, log);
  await daemon.run();
  announceStop();
  if (stale.aborted) {
    // Docker starts heal's container again, with the engine's new socket.
    if (!holdOn(undefined, policy, host.store.read(), Date.now()))
      await tellFailure("watch", stale.reason, host.policy, directory, log);
    throw stale.reason;
  }
  log.info("heal has stopped");
  return 0;
}

function daemonHost(policy: Policy, directory: StateDirectory, log: Log, options: GlobalOptions): Host {
  if (policy.file) saveChannels(directory, policy.notify);
  const voice = openVoice(policy, directory, openStateStore(directory, false), log, false);
  const host = openHost(policy, directory, voice, log, options);
  const fullDisk = (): string | undefined => {
    // The reserve is made again as soon as there is room for it.
    if (host.fullDisk()) directory.prepare();
    return host.fullDisk();
  };
  return { ...host, fullDisk, byHand: false, isDaemon: true, awakeSinceMs: Date.now() };
}

/** The host under the new policy, or, loudly, under the old one. */
function reloaded(host: Host, directory: StateDirectory, options: GlobalOptions): Host {
  const { policy, invalid, directory: wanted } = findSetting(options);
  const vanished = policy && host.policy.file && !policy.file ? `${host.policy.file} is gone.` : undefined;
  const moved =
    policy && wanted.root !== directory.root
      ? "The state directory cannot change without a restart."
      : undefined;
  const problem = invalid?.message ?? vanished ?? moved;
  if (policy && !problem) {
    const fresh = daemonHost(policy, directory, host.log, options);
    fresh.store.change((change) => {
      clearTrouble(fresh, change, "policy");
      change.audit({ kind: "notice", text: "the daemon has reloaded its policy" });
    });
    host.log.info("The policy is reloaded");
    return fresh;
  }
  const text = `heal's daemon keeps its old policy, since the new one is invalid: ${problem}\nNext: mend it, then send SIGHUP again.`;
  host.log.warn(text);
  host.store.change((change) => {
    raiseTrouble(host, change, "policy", text);
    claimTrouble(host, change, "policy", "watch");
  });
  return { ...host, policyIsStale: true };
}
