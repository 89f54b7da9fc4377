import { closeSync, constants, fstatSync, lstatSync, openSync, readSync, type Stats } from "node:fs";
import { resolve } from "node:path";
import { HealError, systemCode } from "../model/error.ts";
import { ClosedFile } from "./closed-file.ts";
import { ownershipProblem } from "./ownership.ts";
import { isMountPoint, stepsTo } from "./path-steps.ts";
import { invalidPolicy } from "./problems.ts";
import { shellWord } from "./shell-word.ts";

export interface PolicySource {
  /** From --policy or HEAL_POLICY. It must exist. */
  file?: string;
  env: NodeJS.ProcessEnv;
  cwd: string;
}

const SYSTEM_FILE = "/etc/heal/heal.yml";
const MAX_BYTES = 1024 * 1024;

/** The absolute path of the policy, or undefined where the embedded default applies. */
export function findPolicyFile(source: PolicySource, systemFile = SYSTEM_FILE): string | undefined {
  if (source.file !== undefined) return resolve(source.cwd, source.file);
  return [resolve(source.cwd, "heal.yml"), systemFile].find(mayExist);
}

/** A broken link or a closed directory counts: falling on to the next policy would hide the fault. */
function mayExist(file: string): boolean {
  try {
    lstatSync(file);
    return true;
  } catch (error) {
    return systemCode(error) !== "ENOENT" && systemCode(error) !== "ENOTDIR";
  }
}

export function readPolicyFile(file: string, source: PolicySource): string {
  let fd: number | undefined;
  try {
    // Without O_NONBLOCK, opening a pipe that has no writer would wait for ever.
    fd = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const stats = fstatSync(fd);
    checkKindAndMode(file, stats);
    checkOwners(file, stats, source);
    return new TextDecoder("utf-8", { fatal: true }).decode(readBounded(file, fd));
  } catch (error) {
    throw error instanceof HealError ? error : unreadable(file, error);
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

/** There is a policy, and heal could not or would not read a word of it. */
export function isUnread(source: PolicySource): boolean {
  try {
    const file = findPolicyFile(source);
    if (file !== undefined) readPolicyFile(file, source);
    return false;
  } catch {
    return true;
  }
}

function checkKindAndMode(file: string, stats: Stats): void {
  if (stats.isDirectory()) {
    throw refused(
      file,
      "the policy is a directory.",
      "Name the file itself. Docker creates such a directory when the source of a bind mount is missing.",
    );
  }
  if (!stats.isFile()) {
    throw refused(
      file,
      "the policy is a device or a pipe, which may never end.",
      "Save it as a regular file of at most 1 MB.",
    );
  }
  if (stats.mode & constants.S_IWOTH) {
    throw refused(
      file,
      "anyone may write this file, and so choose the commands that heal runs.",
      `Check its contents, then run: chmod o-w ${shellWord(file)}`,
    );
  }
}

function checkOwners(file: string, stats: Stats, source: PolicySource): void {
  const problem = ownershipProblem(stepsTo(file, stats.uid), {
    file,
    byChance: source.file === undefined && file !== SYSTEM_FILE,
    uid: process.geteuid?.() ?? 0,
    // Not the source's, which holds the policy's variables: `heal install` lists what is read from that.
    env: process.env,
    isMountPoint,
  });
  if (problem) throw refused(file, problem.cause, problem.cure);
}

/** Counts what arrives, since files under /proc misstate their size. */
function readBounded(file: string, fd: number): Buffer {
  const buffer = Buffer.allocUnsafe(MAX_BYTES + 1);
  let length = 0;
  while (length <= MAX_BYTES) {
    const count = readSync(fd, buffer, length, buffer.length - length, null);
    if (count === 0) return buffer.subarray(0, length);
    length += count;
  }
  throw refused(
    file,
    "the policy is larger than 1 MB.",
    "Check that this is the right file. `defaults` and anchors shorten a policy that repeats itself.",
  );
}

function unreadable(file: string, error: unknown): HealError {
  const code = systemCode(error) ?? "unknown error";
  if (code === "ERR_ENCODING_INVALID_ENCODED_DATA") {
    return refused(file, "the policy is not UTF-8 text.", "Save it with the encoding UTF-8.");
  }
  const [cause, cure] =
    code === "ENOENT"
      ? [
          "does not exist, or is a broken link",
          "Check the path, or write a policy with: heal init > heal.yml",
        ]
      : [
          `cannot be read (${code})`,
          "Let this user read it and its directory, or name another with --policy.",
        ];
  const problem = `${file}: the policy ${cause}.`;
  return code === "EACCES"
    ? new ClosedFile(problem, cure, { cause: error })
    : new HealError("invalid-policy", problem, cure, { cause: error });
}

function refused(file: string, cause: string, cure: string): HealError {
  return invalidPolicy(file, [{ line: 1, cause, cure }]);
}
