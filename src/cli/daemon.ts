import { Daemon } from "../daemon/daemon.ts";
import { findEndpoint } from "../docker/endpoint.ts";
import { whenSocketIsStale } from "../docker/stale-socket.ts";
import { holdOn } from "../incident/holds.ts";
import { HealError, messageOf } from "../model/error.ts";
import type { Log } from "../model/log.ts";
import type { Policy } from "../model/policy.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import type { Ports } from "../reconcile/ports.ts";
import { clearTrouble, metBy, raiseTrouble } from "../reconcile/troubles.ts";
import type { StateDirectory } from "../store/directory.ts";
import { lastChannels, saveChannels } from "../store/last-channels.ts";
import { beginAsAutohealWould } from "./autoheal.ts";
import type { BoardOptions } from "./board/options.ts";
import { createLog } from "./diagnostics.ts";
import { announceDaemon } from "./history.ts";
import { refuseRecursion, stopSignal, tellFailure } from "./loop.ts";
import { durationOption, type GlobalOptions } from "./options.ts";
import { isWorthAnAlarm } from "./policy-alarm.ts";
import { findSetting } from "./setting.ts";
import { systemdWatchdog } from "./systemd.ts";
import { keepHeapLean } from "./v8-flags.ts";
import { watchCommand } from "./watch.ts";
import { openMessenger, openPorts } from "./wiring.ts";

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
  keepHeapLean();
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
  let ports = daemonPorts(policy, directory, log, options);
  const systemd = systemdWatchdog(process.env, log);
  const daemon = new Daemon(ports, {
    intervalMs,
    smartIntervalMs: Math.max(durationOption("--smart-interval", options.smartInterval), SECOND),
    stop,
    onTurn: systemd.alive,
    onFailure: (loop, error) => {
      log.warn(messageOf(error));
      return tellFailure(loop, error, ports.policy, directory, log);
    },
  });
  process.on("SIGHUP", () => {
    try {
      ports = reloaded(ports, directory, options);
      daemon.reload(ports);
    } catch (error) {
      log.warn(`The policy was not reloaded: ${messageOf(error)}`);
    }
  });
  log.info(
    `heal watches ${policy.file ?? "labelled containers"}, with a whole pass every ${formatSpan(intervalMs)}`,
  );
  if (options.board) (await import("./board/child.ts")).keepBoard(options, directory.root, log);
  systemd.ready();
  const announceStop = announceDaemon(directory, intervalMs, log);
  await daemon.run();
  announceStop();
  if (stale.aborted) {
    // Docker starts heal's container again, with the engine's new socket.
    if (!holdOn(undefined, policy, ports.store.read(), Date.now()))
      await tellFailure("watch", stale.reason, ports.policy, directory, log);
    throw stale.reason;
  }
  log.info("heal has stopped");
  return 0;
}

function daemonPorts(
  policy: Policy,
  directory: StateDirectory,
  log: Log,
  options: GlobalOptions,
  earlier?: Ports,
): Ports {
  if (policy.file) saveChannels(directory, policy.notify);
  const messenger = openMessenger(policy, directory, { log, store: earlier?.store });
  const ports = openPorts(policy, directory, messenger, log, options, earlier);
  const fullDisk = (): string | undefined => {
    // The reserve is made again as soon as there is room for it.
    if (ports.fullDisk()) directory.prepare();
    return ports.fullDisk();
  };
  // --quiet still shows what was done, so that each repair is in the journal.
  const repairs = createLog("info");
  const progress = (text: string): void => repairs.info(text);
  return { ...ports, fullDisk, progress, byHand: false, isDaemon: true, awakeSinceMs: Date.now() };
}

/** The host under the new policy, or, loudly, under the old one. */
function reloaded(ports: Ports, directory: StateDirectory, options: GlobalOptions): Ports {
  const { policy, invalid, directory: wanted } = findSetting(options);
  const vanished = policy && ports.policy.file && !policy.file ? `${ports.policy.file} is gone.` : undefined;
  const moved =
    policy && wanted.root !== directory.root
      ? "The state directory cannot change without a restart."
      : undefined;
  const problem = invalid?.message ?? vanished ?? moved;
  if (policy && !problem) {
    const fresh = daemonPorts(policy, directory, ports.log, options, ports);
    fresh.store.change((change) => {
      clearTrouble(fresh, change, "policy");
      change.audit({ kind: "notice", text: "the daemon has reloaded its policy" });
    });
    ports.log.info("The policy is reloaded");
    return fresh;
  }
  const reload = process.env.INVOCATION_ID ? ": sudo systemctl reload heal-daemon" : " send SIGHUP again.";
  const text = `heal's daemon keeps its old policy, since the new one is invalid: ${problem}\nNext: mend it, then${reload}`;
  ports.log.warn(text);
  ports.store.change((change) =>
    raiseTrouble(ports, change, "policy", text, metBy(ports, "watch", change.nowMs)),
  );
  return { ...ports, policyIsStale: true };
}
