import { HealError, messageOf, systemCode } from "../../model/error.ts";

/** Gives a failure of the file system its cure. `verb` completes "Could not ...". */
export function explainingFiles<T>(verb: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const code = systemCode(error);
    if (error instanceof HealError || !code) throw error;
    const cure = ["EACCES", "EPERM"].includes(code)
      ? "Run this as root, or see what it would do with --dry-run."
      : "Check that path and its disk, then run this again.";
    throw new HealError("usage", `Could not ${verb}: ${messageOf(error)}.`, cure, { cause: error });
  }
}
