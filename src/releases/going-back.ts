import { HealError } from "../model/error.ts";
import type { Release } from "../model/release.ts";
import type { ReleaseEntry } from "./overview.ts";

const SHORTEST_PREFIX = 4;

/** The release that `--to` means: by the start of its id or of its image's id, or by its image's name. */
export function releaseNamed(to: string, service: string, releases: ReleaseEntry[]): ReleaseEntry {
  const begins = (id = ""): boolean =>
    to.length >= SHORTEST_PREFIX && (id.startsWith(to) || id.startsWith(`sha256:${to}`));
  const byId = releases.filter(({ id }) => begins(id));
  const matches =
    byId.length > 0
      ? byId
      : releases.filter(({ imageId, image }) => begins(imageId) || image.startsWith(`${to} (`));
  const [match] = matches;
  if (match && matches.length === 1) return match;
  throw new HealError(
    "usage",
    match ? `"${to}" fits ${matches.length} releases of ${service}.` : `${service} has no release "${to}".`,
    `Take an ID from: heal releases ${service}`,
  );
}

export interface Leader {
  /** Its releases, newest first. */
  releases: Release[];
  target: Release;
  running?: { id?: string; createdAtMs: number };
}

/** Which of a companion's releases, newest first, ran beside the one that its leader goes back to. */
export function releaseBeside({ releases, target, running }: Leader, own: Release[]): Release | undefined {
  const successor = releases.findLast(({ recordedAtMs }) => recordedAtMs > target.recordedAtMs);
  // The services of one deploy are recorded at about the same time, in no fixed order.
  const untilMs =
    successor && successor.id !== running?.id
      ? (target.recordedAtMs + successor.recordedAtMs) / 2
      : (running?.createdAtMs ?? Number.POSITIVE_INFINITY);
  const sameImage = own.filter(({ imageId }) => imageId === target.imageId);
  const pool = sameImage.length > 0 ? sameImage : own;
  return pool.find(({ recordedAtMs }) => recordedAtMs < untilMs) ?? sameImage.at(-1);
}
