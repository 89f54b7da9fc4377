import { hostname } from "node:os";
import pLimit from "p-limit";
import { Connection } from "../docker/connection.ts";
import { findEndpoint } from "../docker/endpoint.ts";
import { DockerInventory } from "../docker/inventory.ts";
import { ownContainerIds } from "../docker/own-container.ts";
import { DockerReader } from "../docker/reader.ts";
import { realHands } from "../gate/hands.ts";
import type { Host, Voice } from "../loops/host.ts";
import type { Channel } from "../model/channel.ts";
import type { Log } from "../model/log.ts";
import type { Policy } from "../model/policy.ts";
import { scrubberOf } from "../model/secrets.ts";
import type { Ledger } from "../model/state.ts";
import { sendThrough } from "../notify/channels/index.ts";
import { Notifier } from "../notify/notifier.ts";
import type { StateDirectory } from "../store/directory.ts";
import { acquireLock } from "../store/lock.ts";
import { FileShelf } from "../store/shelf.ts";
import { systemClock } from "./clock.ts";
import type { GlobalOptions } from "./options.ts";

const PROBES_IN_FLIGHT = 64;

export function openVoice(channels: Channel[], ledger: Ledger, log: Log, dryRun: boolean): Voice {
  const notifier = new Notifier({
    channels: dryRun ? [] : channels,
    ledger,
    log,
    clock: systemClock,
    send: sendThrough,
    hostname: hostname(),
    print: (text) => dryRun || process.stderr.write(`${text}\n`),
  });
  return { ledger, notifier };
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
  const connection = new Connection(findEndpoint(process.env));
  const probes = pLimit(PROBES_IN_FLIGHT);
  const browsers = pLimit(1);
  return {
    ...voice,
    policy,
    dryRun: options.dryRun === true,
    log,
    scrub,
    clock: systemClock,
    shelf: new FileShelf(directory),
    reader: new DockerReader(connection, scrub, log),
    inventory: new DockerInventory(connection),
    hands: realHands(connection, options.json === true),
    slots: pLimit(policy.limits.parallel),
    ownIds: ownContainerIds(),
    progress: (text) => log.info(text),
    probe: (check) => probes(async () => (await import("../checks/http.ts")).probeHttp(check, scrub)),
    checkPages: (pages, signal) =>
      browsers(async () =>
        (await import("../checks/page.ts")).checkPages(pages, { browser: policy.browser, scrub, signal }),
      ),
    acquire: (request) => acquireLock(directory, request),
    fullDisk: () => (directory.reserveReleased ? directory.root : undefined),
  };
}
