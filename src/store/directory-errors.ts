import { HealError, messageOf, systemCode } from "../model/error.ts";

export function isDiskFull(error: unknown): boolean {
  const code = systemCode(error);
  return code === "ENOSPC" || code === "EDQUOT";
}

/** Turns a system error into one with a cure. Anything else passes through. */
export function explain(root: string, error: unknown): unknown {
  if (error instanceof HealError || !(error instanceof Error && "syscall" in error)) return error;
  if (isDiskFull(error)) {
    return new HealError(
      "state-full",
      `The disk that holds ${root} is full and heal has no reserve left, so it cannot record what it does.`,
      `Free some space there. To see what is short, run: df -h ${root}; df -i ${root}`,
      { cause: error },
    );
  }
  return new HealError(
    "state-unusable",
    `The state directory ${root} cannot be used: ${messageOf(error)}.`,
    cureFor(root, systemCode(error)),
    { cause: error },
  );
}

function cureFor(root: string, code: string | undefined): string {
  switch (code) {
    case "EACCES":
    case "EPERM":
      return `Run heal as its owner, or share it with a group: chgrp -R GROUP ${root} && chmod -R g+rwX ${root}`;
    case "EROFS":
      return "Mount its file system read-write, or name another directory with --state-dir.";
    case "EEXIST":
    case "EISDIR":
    case "ELOOP":
    case "ENOTDIR":
      return "Move away the file, folder or link that is in the way, or name another directory with --state-dir.";
    default:
      return "Check that the directory exists and that its disk is sound, or name another with --state-dir.";
  }
}

/** Runs `work`, and gives undefined where it fails with one of these system errors. */
export function tolerating<T>(codes: readonly string[], work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (codes.includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}
