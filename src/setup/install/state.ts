import { spawnSync } from "node:child_process";
import {
  chmodSync,
  chownSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { HealError } from "../../model/error.ts";
import { StateDirectory } from "../../store/directory.ts";
import { tolerating } from "../../store/directory-errors.ts";
import { type Access, accessOf, conform, withFile } from "../../store/directory-files.ts";
import { below } from "./plan.ts";

const OWN_FILES = ["alarm", "guard", "audit-head.json"];
const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = constants;

/** A root with a group file of its own is another system, whose numbers may differ. */
export function groupId(name: string, root: string | undefined): number | undefined {
  const file = below(root, "/etc/group");
  const entries =
    root && existsSync(file)
      ? readFileSync(file, "utf8")
      : spawnSync("getent", ["group", "--", name], { encoding: "utf8" }).stdout ||
        tolerating(["ENOENT"], () => readFileSync("/etc/group", "utf8"));
  const fields = entries
    ?.split("\n")
    .map((line) => line.split(":"))
    .find(([found]) => found === name);
  return fields && Number(fields[2]);
}

/** A slip such as `--state-dir /var` must not hand that tree to a group. */
export function refuseForeignDirectory(path: string): void {
  const directory = new StateDirectory(path);
  const names = directory.list(".").filter((name) => name !== "lost+found");
  if (names.length === 0 || names.some((name) => OWN_FILES.includes(name))) return;
  throw new HealError(
    "state-unusable",
    `${path} holds files that are not heal's, and installing would change who may use them.`,
    "Give heal a new or empty directory with --state-dir.",
  );
}

/** With no group, the directory keeps the access that it has, and a new one is its owner's alone. */
export function prepareState(path: string, gid: number | undefined): StateDirectory {
  const directory = new StateDirectory(path);
  mkdirSync(dirname(path), { recursive: true });
  tolerating(["EEXIST"], () => mkdirSync(path, 0o700));
  if (gid !== undefined) {
    chownSync(path, -1, gid);
    chmodSync(path, 0o2770);
    shareContents(path, accessOf(path));
  }
  directory.prepare();
  return directory;
}

/** Links are left alone: what they lead to is not heal's. A running loop may remove files meanwhile. */
function shareContents(folder: string, access: Access): void {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.name === "lost+found" || !(entry.isFile() || entry.isDirectory())) continue;
    const path = join(folder, entry.name);
    tolerating(["ENOENT", "ELOOP"], () => {
      withFile(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK, (fd) => {
        if (entry.isDirectory() || fstatSync(fd).nlink === 1) conform(fd, access);
      });
      if (entry.isDirectory()) shareContents(path, access);
    });
  }
}
