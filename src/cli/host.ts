import { hostname, uptime } from "node:os";
import { isatty } from "node:tty";
import pLimit from "p-limit";
import { Connection } from "../docker/connection.ts";
import { findEndpoint } from "../docker/endpoint.ts";
import { DockerInventory } from "../docker/inventory.ts";
import { ownContainerIds } from "../docker/own-container.ts";
import { DockerReader } from "../docker/reader.ts";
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
import type { Host, Voice } from "../reconcile/host.ts";
import { AuditLog } from "../store/audit.ts";
import type { StateDirectory } from "../store/directory.ts";
import { acquireLock, readHolder } from "../store/lock.ts";
import { FileReleaseStore } from "../store/release-store.ts";
import { systemClock } from "./clock.ts";
import { recorderOf } from "./history.ts";
import type { GlobalOptions } from "./options.ts";
import { keepWasmLean } from "./v8-flags.ts";

const PROBES_IN_FLIGHT = 64;

let probing: Promise<typeof import("../checks/http/url.ts")> | undefined;

function loadProbe(): NonNullable<typeof probing> {
  probing ??= import("../checks/http/url.ts");
  return probing;
}

/** Who is told, and how often. */
export type Audience = Pick<Policy, "notify" | "remindAfterMs" | "file">;

export function openVoice(
  audience: Audience,
  directory: StateDirectory,
  store: StateStore,
  log: Log,
  dryRun: boolean,
): Voice {
  const notifier = new Notifier({
    channels: dryRun ? [] : audience.notify,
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
    print: (text) => dryRun || process.stderr.write(`${text}\n`),
  });
  return {
    store,
    notifier,
    remindAfterMs: audience.remindAfterMs ?? DEFAULT_REMIND_AFTER_MS,
    byHand: isatty(0),
  };
}

/** Wires the loops to the real engine, clock and disk. */
export function openHost(
  policy: Policy,
  directory: StateDirectory,
  voice: Voice,
  log: Log,
  options: GlobalOptions,
): Host {
  const scrub = scrubberOf(policy.secrets);
  const connection = new Connection(findEndpoint(process.env), policy.autoheal?.engineTimeoutMs);
  const probes = pLimit(PROBES_IN_FLIGHT);
  const browsers = pLimit(1);
  return {
    ...voice,
    policy,
    directory,
    rulebook: new Rulebook(policy, directory),
    dryRun: options.dryRun === true,
    log,
    scrub,
    clock: systemClock,
    releaseStore: new FileReleaseStore(directory),
    reader: new DockerReader(connection, scrub, log),
    inventory: new DockerInventory(connection),
    writer: realWriter(connection, options.json === true),
    slots: pLimit(policy.limits.parallel),
    recordLooks: options.dryRun ? () => undefined : recorderOf(directory, log).record,
    ownIds: ownContainerIds(),
    progress: (text) => log.info(text),
    probe: (check) => probes(async () => (await loadProbe()).probeHttp(check, scrub)),
    checkPages: (pages, signal) =>
      browsers(async () =>
        (await import("../checks/page/page.ts")).checkPages(pages, {
          browser: policy.browser,
          scrub,
          signal,
        }),
      ),
    acquire: (request) => acquireLock(directory, request),
    lockHolder: () => readHolder(directory),
    awakeSinceMs: Date.now() - uptime() * SECOND,
    ping: async (url) => (await import("../notify/heartbeat.ts").finally(keepWasmLean)).ping(url, directory),
    fullDisk: () => (directory.reserveReleased ? directory.root : undefined),
  };
}
