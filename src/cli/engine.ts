import { Connection } from "../docker/connection.ts";
import { findEndpoint } from "../docker/endpoint.ts";
import { DockerInventory, type Inventory } from "../docker/inventory.ts";
import { DockerReader, type EngineReader } from "../docker/reader.ts";
import { watchedServices } from "../incident/roster.ts";
import type { Policy } from "../model/policy.ts";
import { type Scrub, scrubberOf } from "../model/secrets.ts";
import { createLog } from "./diagnostics.ts";

/** The engine's reading side, for commands that only look. */
export interface Engine {
  address: string;
  reader: EngineReader;
  inventory: Inventory;
}

export function openEngine(scrub: Scrub = scrubberOf([])): Engine {
  const connection = new Connection(findEndpoint(process.env));
  return {
    address: connection.endpoint.shown,
    reader: new DockerReader(connection, scrub, createLog()),
    inventory: new DockerInventory(connection),
  };
}

export async function labelledServices(policy: Policy): Promise<string[]> {
  const { listed } = await openEngine().reader.snapshot(() => []);
  return watchedServices(policy, listed).map(({ name }) => name);
}
