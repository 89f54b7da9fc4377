import { allowlistRefusal, ownershipRefusal } from "../../incident/allowlist.ts";
import { writersOf } from "../../incident/shared-data.ts";
import { type Container, type ContainerSummary, HOST_NETWORK } from "../../model/container.ts";
import { SCHEMA } from "../../model/labels.ts";
import type { Service } from "../../model/policy.ts";
import { listed } from "../../model/text.ts";

/** The next release of a service, in terms that do not depend on what deploys it. */
export interface NextRelease {
  labels: Record<string, string>;
  variables: Record<string, string | null>;
  networkMode?: string;
  /** Its fixed addresses that its own settings name. */
  boundAddresses: string[];
  /** Unset where it publishes what the live container does. */
  ports?: { published?: string; target: number }[];
  /** Where its writable mounts keep their data. */
  writes: string[];
  hasDevices: boolean;
  /** The jobs that the deploy would run before it. */
  jobs: string[];
  /** The services that it needs and that do not run, and its networks that do not exist. */
  absent: string[];
}

/** Why a service gets no trial, whatever its next release is. */
export function serviceObstacle(
  service: Service,
  live: Container,
  { hold, ownIds, nowMs }: { hold?: string; ownIds: string[]; nowMs: number },
): string | undefined {
  const hasCheck =
    service.http.length + service.pages.length > 0 || service.direct.some(({ kind }) => kind === "http");
  return (
    allowlistRefusal(service, "trial", nowMs) ??
    ownershipRefusal(live, ownIds) ??
    (hold && `it is ${hold}`) ??
    (hasCheck ? undefined : "it has no HTTP or page check, so it may be a worker that would take real jobs")
  );
}

/** Why this release cannot run beside the live one without harm, or would fail there through no fault of its own. */
export function releaseObstacle(
  { trial }: Pick<Service, "trial">,
  next: NextRelease,
  containers: ContainerSummary[],
): string | undefined {
  const { networkMode = "", boundAddresses, jobs, absent } = next;
  if (networkMode === HOST_NETWORK)
    return "it uses the host's network, where it would take the live container's ports";
  if (/^(service|container):/.test(networkMode))
    return "it uses another container's network, where it would take the live container's ports";
  if (networkMode === "none") return "it has no network, and so no address to check";
  if (boundAddresses.length > 0)
    return `its settings name its fixed address ${boundAddresses[0]}, which a second container cannot have`;
  if (absent.length > 0) return `it needs ${listed(absent)}, which the deploy has yet to bring up`;

  const [writer] = writersOf(next.writes, containers);
  const shared = writer
    ? `write to the data of ${writer.container.name} (${writer.location})`
    : next.hasDevices && "use the same devices as the live container";
  if (shared && !trial?.shareData)
    return `it would ${shared}. If two containers can share that, set \`trial: {share_data: true}\``;
  if (jobs.length > 0 && !trial?.jobs)
    return `it awaits ${listed(jobs)}. To run that before the trial, set \`trial: {jobs: true}\``;
  return undefined;
}

/** `labels` includes those of the next release's image. */
export function schemaObstacle(
  live: Pick<Container, "labels">,
  labels: Record<string, string>,
): string | undefined {
  const [now, next] = [live.labels[SCHEMA], labels[SCHEMA]];
  if (now === next) return undefined;
  return `its ${SCHEMA} changes from ${now ?? "unset"} to ${next ?? "unset"}, so the two releases cannot use one database`;
}
