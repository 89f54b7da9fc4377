import type { Mount, PublishedPort, RestartPolicy } from "./container.ts";
import type { PageTraits } from "./page.ts";
import type { Condition } from "./report.ts";

export interface Attachment {
  network: string;
  aliases: string[];
  /** Static addresses and driver options, in the engine's words. */
  options: Record<string, unknown>;
}

/** A file that was copied into a container before its start. */
export interface CopiedFile {
  path: string;
  mode: number;
  uid: number;
  gid: number;
  base64: string;
}

/** A command that Compose runs in a container once it has started it. */
export interface Hook {
  argv: string[];
  env: string[];
  user?: string;
  workingDir?: string;
  privileged?: boolean;
}

/** How to make a container again, without anything that the engine generated for it. */
export interface Recipe {
  name: string;
  labels: Record<string, string>;
  /** `host`, `none`, `container:NAME`, or the first network. */
  networkMode: string;
  networks: Attachment[];
  mounts: Mount[];
  /** The fixed ports that it publishes. */
  ports: PublishedPort[];
  restartPolicy: RestartPolicy;
  autoRemove: boolean;
  /** The rest, in the engine's words. */
  config: Record<string, unknown>;
  hostConfig: Record<string, unknown>;
  /** What an inspection does not show. Unset in a release that an earlier heal recorded. */
  files?: CopiedFile[];
  postStart?: Hook[];
}

export interface Image {
  id: string;
  tags: string[];
  digests: string[];
  platform: string;
  labels?: Record<string, string>;
  /** Paths for which the engine makes a volume unasked. */
  volumes: string[];
}

export interface Release {
  /** A fingerprint of the image and the configuration. */
  id: string;
  service: string;
  recordedAtMs: number;
  imageId: string;
  origin: { name: string; digests: string[] };
  platform: { image: string; engine: string };
  /** The `heal.schema` label. */
  schema?: string;
  /** One for each replica. */
  recipes: Recipe[];
  /** The other containers that wrote its data while it ran. */
  sharers?: string[];
  /** Why it cannot be made again as it was. */
  unfaithful?: string;
  /** What each page threw, by a hash of its URL and viewport. */
  pageErrors: Record<string, string[]>;
  /** What each page loaded and showed, by the same hash. */
  pageTraits?: Record<string, PageTraits | undefined>;
}

/** What heal noted of the release that runs, when it first saw it. */
export interface FirstSight {
  containerId: string;
  releaseId?: string;
  imageId: string;
  postStart: Hook[];
  unfaithful?: string;
}

/** A release as read from disk. */
export interface StoredRelease {
  release: Release;
  /** It is exactly what heal saved. */
  intact: boolean;
}

export type SwapAction = "rollback" | "emergency";

export function isSwapAction(action: string): action is SwapAction {
  return action === "rollback" || action === "emergency";
}

/** One container's place in a service, and who held it before the swap. */
export interface Slot {
  name: string;
  restartPolicy: RestartPolicy;
  original?: {
    id: string;
    restartPolicy: RestartPolicy;
    /** Its run when the swap was planned. */
    run?: string;
    wasUp: boolean;
    stopSent?: boolean;
    restored?: boolean;
    /** Why it could not be saved, and so was not removed. */
    keptBecause?: string;
  };
}

/** The journal of putting a known-good release in a service's place. It is written before each step. */
export interface Swap {
  id: string;
  service: string;
  action: SwapAction;
  phase: "swapping" | "verifying" | "serving" | "undoing";
  committedAtMs?: number;
  /** The release, as people know it. */
  release: string;
  releaseId?: string;
  /** The person who asked for it, and so needs no call. */
  askedBy?: string;
  imageId: string;
  /** A tag of that image, for people to read in `docker ps`. */
  imageTag?: string;
  /** It is the very release that it replaces. */
  sameRelease?: boolean;
  /** When the stand-in's release was found good. */
  knownGoodAtMs?: number;
  slots: Slot[];
  /** The other containers that may go on writing the service's data. */
  sharers?: string[];
  /** A stand-in that has started is not whole until its hooks have run. */
  hasHooks?: boolean;
  /** What a person has to know about the stand-in, in sentences. */
  notes?: string[];
}

/** Known-good releases and swap journals. They outlive a damaged state file. */
export interface ReleaseStore {
  /** Newest first. */
  releases(service: string): StoredRelease[];
  screenshot(release: Release, page: string): Buffer | undefined;
  save(release: Release, screenshots: Map<string, Buffer>): void;
  discard(release: Release): void;
  firstSight(service: string): FirstSight | undefined;
  saveFirstSight(service: string, sight: FirstSight): void;
  /** Every service that has something stored, with the paths of that. */
  holdings(): Map<string, string[]>;
  swap(service: string): Swap | undefined;
  saveSwap(swap: Swap): void;
  dropSwap(service: string): void;
  /** Keeps the files of a container that a swap replaced, and gives their folder. */
  saveFailed(swap: Swap, files: Map<string, Buffer | string>): string;
}

/** The known-good release that would stand in. */
export interface Candidate {
  verified: Condition;
  /** Set when it is verified. */
  plan?: { swap: Swap; recipes: Recipe[] };
}
