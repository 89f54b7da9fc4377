import { userInfo } from "node:os";
import { HealError } from "../model/error.ts";
import { listed } from "../model/text.ts";
import { unlessUnreadable } from "../model/unreadable.ts";
import type { Problem } from "./problems.ts";
import { shellWord } from "./shell-word.ts";
import { readVariables, takesVariablesFrom, VARIABLES_FILE } from "./variables-file.ts";

/** This user may not read the policy or its variables. That says nothing of the runs that another user makes. */
export class ClosedFile extends HealError {
  constructor(problem: string, cure: string, options?: ErrorOptions) {
    super("invalid-policy", problem, cure, options);
  }
}

/** Set where the policy lacks variables that would have come from a file that this user may not read. */
export function closedVariables(
  policyFile: string,
  problems: Problem[],
  path = VARIABLES_FILE,
): ClosedFile | undefined {
  const names = [...new Set(problems.flatMap(({ variable }) => variable ?? []))];
  if (names.length === 0 || !takesVariablesFrom(policyFile, path) || readVariables(path).known)
    return undefined;
  const user = unlessUnreadable(() => userInfo().username) ?? process.geteuid?.();
  return new ClosedFile(
    `${policyFile} needs ${listed(names)} from ${path}, which the user ${user} may not read.`,
    `Run heal with sudo, set the variables here, or share the file with the group that shares heal's state: ${sharingCommand(path, "docker")}`,
  );
}

export function sharingCommand(path: string, group: string): string {
  return `sudo chgrp ${shellWord(group)} ${shellWord(path)} && sudo chmod 640 ${shellWord(path)}`;
}
