import type { Mount, PublishedPort, RestartPolicy } from "./container.ts";
import type { PageTraits } from "./page.ts";

export interface Attachment {
  network: string;
  aliases: string[];
  /** Static addresses and driver options, in the engine's words. */
  options: Record<string, unknown>;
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
}

export interface Image {
  id: string;
  tags: string[];
  digests: string[];
  platform: string;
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
  /** What each page threw, by a hash of its URL and viewport. */
  pageErrors: Record<string, string[]>;
  /** What each page loaded and showed, by the same hash. */
  pageTraits?: Record<string, PageTraits | undefined>;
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
  imageId: string;
  slots: Slot[];
}

/** Known-good releases and swap journals. They outlive a damaged state file. */
export interface ReleaseStore {
  /** Newest first. */
  releases(service: string): StoredRelease[];
  screenshot(release: Release, page: string): Buffer | undefined;
  save(release: Release, screenshots: Map<string, Buffer>): void;
  discard(release: Release): void;
  swap(service: string): Swap | undefined;
  saveSwap(swap: Swap): void;
  dropSwap(service: string): void;
}
