import { lstatSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { tolerating } from "../store/directory-errors.ts";

/** A directory, link or file that a path leads through. */
export interface Step {
  path: string;
  uid: number;
  /** The directory that holds it. */
  parent: { uid: number; mode: number };
}

/** As the kernel follows the path. The last step has the owner of the open file, since the name may have changed hands. */
export function* stepsTo(file: string, openedUid: number): Generator<Step> {
  const names = file.split("/");
  let folder = "/";
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const path = join(folder, name);
    if (["", ".", ".."].includes(name)) {
      folder = path;
      continue;
    }
    const entry = lstatSync(path, { throwIfNoEntry: false });
    const isLast = !entry || (!entry.isSymbolicLink() && names.length === 0);
    yield { path, uid: isLast ? openedUid : entry.uid, parent: statSync(folder) };
    if (isLast) return;
    if (entry.isSymbolicLink()) {
      const target = readlinkSync(path);
      names.unshift(...target.split("/"));
      if (isAbsolute(target)) folder = "/";
    } else folder = path;
  }
}

/** Device numbers would not tell: overlayfs and btrfs change them without a mount. */
export function isMountPoint(path: string): boolean {
  const mounts = tolerating(["ENOENT", "EACCES"], () => readFileSync("/proc/self/mountinfo", "utf8")) ?? "";
  const escaped = path.replace(
    /[ \t\n\\]/g,
    (each) => `\\${each.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
  return mounts.split("\n").some((line) => line.split(" ")[4] === escaped);
}
