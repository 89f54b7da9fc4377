import { existsSync, readFileSync } from "node:fs";
import type { Release, ReleaseStore, StoredRelease, Swap } from "../model/release.ts";
import type { StateDirectory } from "./directory.ts";
import { seal, unseal } from "./sealed.ts";

const RELEASE_FILE = "release.json";

export class FileReleaseStore implements ReleaseStore {
  constructor(private readonly directory: StateDirectory) {}

  releases(service: string): StoredRelease[] {
    const folder = `releases/${fileName(service)}`;
    return this.directory
      .list(folder)
      .flatMap((id): StoredRelease[] => {
        const found = this.read<Release>(`${folder}/${id}/${RELEASE_FILE}`);
        if (!found) return [];
        if (found.intact) return [{ release: found.value, intact: true }];
        // Nothing in an altered file is believed, so it stands under its folder's name alone.
        const platform = { image: "", engine: "" };
        const origin = { name: "release", digests: [] };
        const release = {
          id,
          service,
          recordedAtMs: 0,
          imageId: "",
          origin,
          platform,
          recipes: [],
          pageErrors: {},
        };
        return [{ release, intact: false }];
      })
      .sort((a, b) => b.release.recordedAtMs - a.release.recordedAtMs);
  }

  screenshot(release: Release, page: string): Buffer | undefined {
    const path = this.directory.path(`${folderOf(release)}/${page}.png`);
    return existsSync(path) ? this.directory.explaining(() => readFileSync(path)) : undefined;
  }

  save(release: Release, screenshots: Map<string, Buffer>): void {
    for (const [page, png] of screenshots) this.directory.write(`${folderOf(release)}/${page}.png`, png);
    this.directory.write(`${folderOf(release)}/${RELEASE_FILE}`, seal("release", release));
  }

  discard(release: Release): void {
    this.directory.remove(folderOf(release));
  }

  swap(service: string): Swap | undefined {
    const found = this.read<Swap>(swapFile(service));
    return found?.intact ? found.value : undefined;
  }

  saveSwap(swap: Swap): void {
    this.directory.write(swapFile(swap.service), seal("swap", swap));
  }

  dropSwap(service: string): void {
    this.directory.remove(swapFile(service));
  }

  private read<T>(name: string): { intact: true; value: T } | { intact: false } | undefined {
    const text = this.directory.read(name);
    if (text === undefined) return undefined;
    const value = unseal<T>(name.startsWith("swaps/") ? "swap" : "release", text, this.directory.path(name));
    return value ? { intact: true, value } : { intact: false };
  }
}

/** A service's name may hold slashes and dots. */
function fileName(service: string): string {
  return encodeURIComponent(service).replaceAll(".", "%2E");
}

function folderOf({ service, id }: Release): string {
  return `releases/${fileName(service)}/${id}`;
}

function swapFile(service: string): string {
  return `swaps/${fileName(service)}.json`;
}
