import { spawnSync } from "node:child_process";
import { closeSync, existsSync, fstatSync, type Stats, statSync } from "node:fs";
import { HealError, systemCode } from "../model/error.ts";
import { formatSpan, SECOND } from "../model/time.ts";

const WAIT_MS = 30 * SECOND;
/** Fixed, since cron's PATH is bare and a user's is not to be trusted by root. The last is NixOS's. */
const SYSTEM_PATH = [
  "/usr/bin",
  "/bin",
  "/usr/sbin",
  "/sbin",
  "/usr/local/bin",
  "/run/current-system/sw/bin",
];

export interface Guard {
  path: string;
  open(): number;
  waitMs?: number;
  /** Where to look for the flock program. */
  folders?: readonly string[];
}

/** By inode, so that a second path to the same directory does not wait for this very process. */
const held = new Set<string>();

/**
 * A kernel mutex. Node has no flock(2), but that lock belongs to the open file: the flock program takes
 * it on our descriptor and exits, and it lasts until we close the descriptor or die. Node opens files
 * close-on-exec, so no other child gets it.
 */
export function withGuard<T>(guard: Guard, work: () => T): T {
  const waitMs = guard.waitMs ?? WAIT_MS;
  const untilMs = performance.now() + waitMs;
  do {
    const fd = guard.open();
    try {
      const inode = inodeOf(fstatSync(fd));
      if (held.has(inode)) return work();
      if (!flock(fd, guard, untilMs - performance.now())) continue;
      // A file that was removed while we waited keeps nobody out.
      const current = statSync(guard.path, { throwIfNoEntry: false });
      if (!current || inodeOf(current) !== inode) continue;
      held.add(inode);
      try {
        return work();
      } finally {
        held.delete(inode);
      }
    } finally {
      closeSync(fd);
    }
  } while (performance.now() < untilMs);
  throw new HealError(
    "state-busy",
    `Another process has held ${guard.path} for ${formatSpan(waitMs)}: it is frozen, or the disk hangs.`,
    `Continue or end that process. To find it, run: fuser -v ${guard.path}`,
  );
}

/** Locks the file for the rest of this process's life. False if another process has. */
export function claimForLife(guard: Guard): boolean {
  const fd = guard.open();
  const claimed = flock(fd, guard, WAIT_MS, ["-n"]);
  if (!claimed) closeSync(fd);
  return claimed;
}

function inodeOf({ dev, ino }: Stats): string {
  return `${dev}:${ino}`;
}

/** False where the wait ran out or a signal cut it short. */
function flock(fd: number, guard: Guard, waitMs: number, flags: string[] = []): boolean {
  const program = findFlock(guard.folders ?? SYSTEM_PATH);
  // The timeout is ours, because busybox's flock has no -w.
  const { status, signal, error, stderr } = spawnSync(program, [...flags, "-x", "3"], {
    stdio: ["ignore", "ignore", "pipe", fd],
    env: {},
    timeout: Math.max(1, Math.ceil(waitMs)),
    killSignal: "SIGKILL",
    encoding: "utf8",
  });
  if (status === 0) return true;
  if (signal || (status === 1 && flags.includes("-n")) || systemCode(error) === "ETIMEDOUT") return false;
  throw new HealError(
    "state-unusable",
    `${program} could not lock ${guard.path}: ${error?.message ?? (stderr.trim() || `exit code ${status}`)}.`,
    "Keep the state directory on a local file system, and check that this user may start processes.",
    { cause: error },
  );
}

function findFlock(folders: readonly string[]): string {
  const program = folders.map((folder) => `${folder}/flock`).find((path) => existsSync(path));
  if (program) return program;
  throw new HealError(
    "state-unusable",
    `heal needs the flock program to keep its runs apart, and found none in ${folders.join(", ")}.`,
    "Install util-linux (on Alpine: apk add flock).",
  );
}
