import {
  accessSync,
  constants,
  existsSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statfsSync,
  statSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { shellWord } from "../../config/shell-word.ts";
import { systemCode } from "../../model/error.ts";
import type { State } from "../../model/state.ts";
import { counted, listed } from "../../model/text.ts";
import { verifyAudit } from "../../store/audit-verify.ts";
import { StateDirectory } from "../../store/directory.ts";
import { tolerating } from "../../store/directory-errors.ts";
import { advice, type Finding, fine, problem } from "./finding.ts";

const { R_OK, W_OK, X_OK } = constants;
const LITTLE_ROOM_BYTES = 16 * 1024 * 1024;
const INSTALL = "Run as root: heal install systemd (or cron)";

export function checkState(directory: StateDirectory, readState: () => State): Finding[] {
  const { root } = directory;
  tryLocking();
  const stats = directory.explaining(() => statSync(root, { throwIfNoEntry: false }));
  if (!stats) {
    let parent = dirname(root);
    while (!existsSync(parent)) parent = dirname(parent);
    return isClosed(parent, W_OK | X_OK)
      ? [problem(`${root} does not exist, and this user cannot make it.`, INSTALL)]
      : [advice(`${root} does not exist yet. The first run makes it, for its own user alone.`, INSTALL)];
  }
  directory.explaining(() => {
    readdirSync(root);
    accessSync(root, R_OK | W_OK | X_OK);
  });
  const findings: Finding[] = [];
  const close = `Run: chmod o-rwx ${shellWord(root)}`;
  if (stats.mode & 0o002) findings.push(problem(`Anyone may write to ${root}, so heal refuses it.`, close));
  else if (stats.mode & 0o005) findings.push(advice(`Other users may look into ${root}.`, close));
  const closed = closedIn(root);
  if (closed.length > 0)
    return [...findings, problem(`This user cannot write ${listed(closed, 3)}.`, INSTALL)];
  const { bavail, bsize } = statfsSync(root);
  if (bavail * bsize < LITTLE_ROOM_BYTES)
    findings.push(
      problem(`The disk of ${root} is nearly full.`, `Free some space: df -h ${shellWord(root)}`),
    );
  const { damage } = readState();
  if (damage.length > 0) findings.push(problem(damage.join(" "), "The next pass mends it: heal watch"));
  const sharing = stats.mode & 0o020 ? `shared with group ${stats.gid}` : "its owner's alone";
  return findings.length > 0 ? findings : [fine(`${root} can be written, and is ${sharing}.`)];
}

export function checkAudit(directory: StateDirectory): Finding[] {
  const verdict = verifyAudit(directory);
  if (verdict.ok) return [fine(`The audit log verifies: ${counted(verdict.entries, "entry", "entries")}.`)];
  return [
    problem(
      `The audit log does not verify: ${verdict.problem}`,
      `Find out who changed it. To start afresh, move audit/ and audit-head.json out of ${directory.root}.`,
    ),
  ];
}

/** In a scratch folder, since locking the real one would write to it. Throws without the flock program. */
function tryLocking(): void {
  const scratch = tolerating(["EROFS", "EACCES", "ENOENT"], () =>
    mkdtempSync(join(tmpdir(), "heal-doctor-")),
  );
  if (!scratch) return;
  try {
    new StateDirectory(scratch).guarded(() => undefined);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** A running loop may remove files meanwhile. */
function closedIn(folder: string): string[] {
  const entries = tolerating(["ENOENT"], () => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.name === "lost+found" || entry.name.startsWith(".")) return [];
    if (isClosed(path, R_OK | W_OK)) return [path];
    return entry.isDirectory() ? closedIn(path) : [];
  });
}

function isClosed(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return false;
  } catch (error) {
    return systemCode(error) !== "ENOENT";
  }
}
