import { statfsSync, statSync } from "node:fs";
import { unlessUnreadable } from "../model/unreadable.ts";

export interface Disk {
  path: string;
  space: { used: number; capacity: number };
  inodes: { used: number; capacity: number };
}

/** One entry for each file system that these paths are on, under the first path that can be seen from here. */
export function readDisks(paths: string[]): Disk[] {
  const disks = new Map<number, Disk>();
  for (const path of paths) {
    const device = unlessUnreadable(() => statSync(path).dev);
    const stats = unlessUnreadable(() => statfsSync(path));
    if (device === undefined || !stats?.blocks || disks.has(device)) continue;
    const { bsize, blocks, bfree, bavail, files, ffree } = stats;
    // As df counts: what is reserved for root is no room for a container.
    const space = { used: (blocks - bfree) * bsize, capacity: (blocks - bfree + bavail) * bsize };
    disks.set(device, { path, space, inodes: { used: files - ffree, capacity: files } });
  }
  return [...disks.values()];
}

export function isOnDisk(path: string, disk: Disk): boolean {
  return unlessUnreadable(() => statSync(path).dev === statSync(disk.path).dev) ?? false;
}

/** The engine's files show only to root, and only on its own host. */
export function sizeOf(path: string): number | undefined {
  return unlessUnreadable(() => statSync(path).size);
}
