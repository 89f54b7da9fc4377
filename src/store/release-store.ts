import { existsSync, readFileSync } from "node:fs";
import { unescape as unescapeName } from "node:querystring";
import type { FirstSight, Release, ReleaseStore, StoredRelease, Swap } from "../model/release.ts";
import type { StateDirectory } from "./directory.ts";
import { readSealed, seal, unseal } from "./sealed.ts";

const RELEASE_FILE = "release.json";
const FAILED_KEPT = 3;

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

  firstSight(service: string): FirstSight | undefined {
    return readSealed<FirstSight>(this.directory, sightFile(service), "sight");
  }

  saveFirstSight(service: string, sight: FirstSight): void {
    this.directory.write(sightFile(service), seal("sight", sight));
  }

  holdings(): Map<string, string[]> {
    const holdings = new Map<string, string[]>();
    for (const folder of ["releases", "running", "swaps", "failed"]) {
      for (const name of this.directory.list(folder)) {
        const service = unescapeName(name.replace(/\.json$/, ""));
        holdings.set(service, [...(holdings.get(service) ?? []), this.directory.path(folder, name)]);
      }
    }
    return holdings;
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

  saveFailed({ service, id }: Swap, files: Map<string, Buffer | string>): string {
    const folder = `failed/${fileName(service)}`;
    // A swap's id begins with its time.
    const earlier = this.directory.list(folder).filter((each) => each !== id);
    for (const old of earlier.slice(0, 1 - FAILED_KEPT)) this.directory.remove(`${folder}/${old}`);
    try {
      for (const [name, data] of files) this.directory.write(`${folder}/${id}/${name}`, data);
    } catch (error) {
      // Half of it would only take the room that the state needs.
      for (const name of files.keys()) this.directory.remove(`${folder}/${id}/${name}`);
      throw error;
    }
    return this.directory.path(folder, id);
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

function sightFile(service: string): string {
  return `running/${fileName(service)}.json`;
}
