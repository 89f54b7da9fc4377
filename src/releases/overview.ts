import type { Release, ReleaseStore, Swap } from "../model/release.ts";
import type { ServiceRecord } from "../model/state.ts";
import { describeImage, describeRelease } from "./replay.ts";

/** One release of a service, as people are shown it. */
export interface ReleaseEntry {
  id: string;
  /** `new`: it runs, and is neither of the others yet. */
  standing: "known-good" | "rejected" | "lost" | "new";
  /** Its image's name and id. */
  image: string;
  imageId?: string;
  /** When it was recorded or rejected. */
  atMs?: number;
  /** Why it is rejected or lost. */
  reason?: string;
  schema?: string;
  /** heal has what it needs to start it again. */
  stored: boolean;
  running: boolean;
}

export interface Overview {
  /** Newest first. */
  releases: ReleaseEntry[];
  /** Where `heal rollback` goes. */
  target?: ReleaseEntry;
  /** There is no target only because `heal.schema` has changed. */
  barredBySchema: boolean;
  /** The known-good release that stands in. */
  standIn?: string;
}

export interface Running {
  id?: string;
  isStandIn?: boolean;
  schema?: string;
  imageName?: string;
  imageId?: string;
}

/** What the last look found running, for commands that do not ask the engine. */
export function lastRunning(service: string, { memory }: ServiceRecord, store: ReleaseStore): Running {
  const present = Object.entries(memory.sightings ?? {}).filter(([, { removal }]) => !removal);
  const isStandIn = present.some(([, { standIn }]) => standIn);
  const sight = store.firstSight(service);
  const isSeen = present.some(([id]) => id === sight?.containerId);
  const noted = isStandIn ? store.swap(service) : isSeen ? sight : undefined;
  return { id: noted && notedRelease(service, noted, store), isStandIn };
}

/** An earlier heal noted only the image. */
export function notedRelease(
  service: string,
  noted: Pick<Swap, "releaseId" | "imageId">,
  store: ReleaseStore,
): string | undefined {
  return (
    noted.releaseId ??
    store.releases(service).find(({ release }) => release.imageId === noted.imageId)?.release.id
  );
}

/** `goneImages` are those that the engine is known not to have. */
export function overviewOf(
  service: string,
  record: ServiceRecord,
  store: ReleaseStore,
  running: Running = lastRunning(service, record, store),
  goneImages: string[] = [],
): Overview {
  const rejected = record.releases?.bad ?? [];
  const lossOf = (release: Release, intact: boolean): string | undefined => {
    if (!intact) return "its file has been altered";
    return goneImages.includes(release.imageId) ? "its image is gone" : release.unfaithful;
  };
  const stored = store.releases(service).map(({ release, intact }): ReleaseEntry => {
    const { id, imageId, schema, recordedAtMs } = release;
    const rejection = rejected.find((each) => each.id === id);
    const loss = lossOf(release, intact);
    return {
      ...{ id, imageId, schema, image: describeRelease(release), stored: !loss, running: id === running.id },
      standing: rejection ? "rejected" : loss ? "lost" : "known-good",
      atMs: rejection?.atMs ?? (recordedAtMs || undefined),
      reason: rejection?.reason ?? loss,
    };
  });
  const unstored = rejected
    .filter(({ id }) => !stored.some((each) => each.id === id))
    .map(({ id, atMs, reason, imageName, imageId }): ReleaseEntry => {
      const image = imageName && imageId ? describeImage(imageName, imageId) : "image not recorded";
      return {
        id,
        standing: "rejected",
        image,
        imageId,
        atMs,
        reason,
        stored: false,
        running: id === running.id,
      };
    });
  const releases = [...stored, ...unstored].sort((a, b) => (b.atMs ?? 0) - (a.atMs ?? 0));
  const { id, imageName, imageId } = running;
  if (id && imageName && imageId && !releases.some((each) => each.running)) {
    const image = describeImage(imageName, imageId);
    releases.unshift({ id, standing: "new", image, imageId, stored: false, running: true });
  }

  // From a stand-in, only `--to` goes further.
  const earlier = stored.filter(
    (each) => each.standing === "known-good" && !each.running && !running.isStandIn,
  );
  const schema = running.imageId ? running.schema : record.memory.lastRan?.schema;
  const target = earlier.find((each) => each.schema === schema);
  return {
    releases,
    target,
    barredBySchema: !target && earlier.length > 0,
    standIn: running.isStandIn ? (store.swap(service)?.release ?? "a known-good release") : undefined,
  };
}
