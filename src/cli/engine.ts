import { Connection } from "../docker/connection.ts";
import { findEndpoint } from "../docker/endpoint.ts";
import { DockerReader } from "../docker/reader.ts";
import type { Policy } from "../model/policy.ts";
import { scrubberOf } from "../model/secrets.ts";
import { rosterOf } from "../policy/roster.ts";
import { createLog } from "./diagnostics.ts";

/** The engine, for commands that only look. */
export function openReader(): DockerReader {
  return new DockerReader(new Connection(findEndpoint(process.env)), scrubberOf([]), createLog());
}

export async function labelledServices(policy: Policy): Promise<string[]> {
  const { listed } = await openReader().snapshot(() => []);
  return rosterOf(policy, listed).flatMap(({ service, watched }) => (watched ? [service.name] : []));
}
