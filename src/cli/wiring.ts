import { hostname, uptime } from "node:os";
import { isatty } from "node:tty";
import pLimit from "p-limit";
import { isSilent, listeningPorts, probeDirectly, runChecks } from "../checks/run.ts";
import { Connection } from "../docker/connection.ts";
import { findEndpoint } from "../docker/endpoint.ts";
import { DockerInventory } from "../docker/inventory.ts";
import { ownContainerIds } from "../docker/own-container.ts";
import { DockerReader } from "../docker/reader.ts";
import { Gate } from "../gate/gate.ts";
import { realWriter } from "../gate/writer.ts";
import { DEFAULT_REMIND_AFTER_MS } from "../incident/reminders.ts";
import { Rulebook } from "../learn/rulebook.ts";
import type { Log } from "../model/log.ts";
import type { Policy } from "../model/policy.ts";
import { scrubberOf } from "../model/secrets.ts";
import type { StateStore } from "../model/state.ts";
import { SECOND } from "../model/time.ts";
import { sendThrough } from "../notify/channels/index.ts";
import { Notifier } from "../notify/notifier.ts";
import type { Messenger, Ports } from "../reconcile/ports.ts";
import { AuditLog } from "../store/audit.ts";
import type { StateDirectory } from "../store/directory.ts";
import { FileLeases } from "../store/leases.ts";
import { FileReleaseStore } from "../store/release-store.ts";
import { systemClock } from "./clock.ts";
import { createLog } from "./diagnostics.ts";
import { recorderOf } from "./history.ts";
import type { GlobalOptions } from "./options.ts";
import { openStateStore } from "./setting.ts";
import { allowOptimizing, keepWasmLean } from "./v8-flags.ts";

const PROBES_IN_FLIGHT = 64;

/** Who is told, and how often. */
export type Audience = Pick<Policy, "notify" | "remindAfterMs" | "file">;

interface MessengerOptions {
  dryRun?: boolean;
  /** Nothing is sent or printed. */
  silent?: boolean;
  log?: Log;
  store?: StateStore;
}

export function openMessenger(
  audience: Audience,
  directory: StateDirectory,
  options: MessengerOptions = {},
): Messenger {
  const { dryRun, silent = dryRun, log = createLog(), store = openStateStore(directory, dryRun) } = options;
  const notifier = new Notifier({
    channels: silent ? [] : audience.notify,
    policyFile: audience.file,
    store,
    log,
    clock: systemClock,
    send: (channel, message) => {
      keepWasmLean();
      return sendThrough(channel, message);
    },
    hostname: hostname(),
    auditHead: () => new AuditLog(directory).head(),
    print: (text) => silent || process.stderr.write(`${text}\n`),
  });
  return {
    store,
    notifier,
    remindAfterMs: audience.remindAfterMs ?? DEFAULT_REMIND_AFTER_MS,
    byHand: isatty(0),
  };
}

/** Wires the loops to the real engine, clock and disk. A daemon that reloads its policy keeps its `earlier` engine. */
export function openPorts(
  policy: Policy,
  directory: StateDirectory,
  messenger: Messenger,
  log: Log,
  options: GlobalOptions,
  earlier?: Ports,
): Ports {
  const scrub = scrubberOf(policy.secrets);
  const connection = new Connection(findEndpoint(process.env), policy.autoheal?.engineTimeoutMs);
  const inventory = new DockerInventory(connection);
  const writer = realWriter(connection, options.json === true);
  const tools = { inventory, scrub, clock: systemClock };
  const probes = pLimit(PROBES_IN_FLIGHT);
  const browsers = pLimit(1);
  // The reader remembers the stops that it has seen, which the engine soon forgets.
  const reader =
    earlier?.reader instanceof DockerReader
      ? earlier.reader.withScrub(scrub)
      : new DockerReader(connection, scrub, log);
  return {
    ...{ ...messenger, ...tools, policy, directory, log, reader },
    rulebook: new Rulebook(policy, directory),
    releaseStore: new FileReleaseStore(directory),
    leases: new FileLeases(directory),
    openGate: options.dryRun ? undefined : (setting) => new Gate(writer, setting),
    recordLooks: options.dryRun ? () => undefined : recorderOf(directory, log).record,
    ownIds: ownContainerIds(),
    progress: (text) => log.info(text),
    checks: {
      run: (service, containers, checkOptions) =>
        probes(() => runChecks(service, containers, tools, checkOptions)),
      isSilent,
      directly: async (check, container, ports) =>
        Promise.all(
          (ports ?? (await listeningPorts(container))).map((port) =>
            probeDirectly(check, container, port, tools),
          ),
        ),
    },
    checkPages: (pages, signal) =>
      browsers(async () =>
        (await import("../checks/page/page.ts").finally(allowOptimizing)).checkPages(pages, {
          browser: policy.browser,
          scrub,
          signal,
        }),
      ),
    awakeSinceMs: Date.now() - uptime() * SECOND,
    ping: async (url) => (await import("../notify/heartbeat.ts").finally(keepWasmLean)).ping(url, directory),
    fullDisk: () => (directory.reserveReleased ? directory.root : undefined),
  };
}
