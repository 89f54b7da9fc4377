import { dirname, resolve } from "node:path";
import { findPolicyFile, type PolicySource, readPolicyFile } from "./file.ts";
import { stateDir } from "./schema/policy.ts";
import { parseTree, type Tree } from "./tree.ts";
import { interpolate } from "./variables.ts";

/** The `state_dir` of a policy that may be invalid, so that heal can still find its state and tell someone. */
export function declaredStateDir(source: PolicySource): string | undefined {
  try {
    const file = findPolicyFile(source);
    if (file === undefined) return undefined;
    const written = readPolicyFile(file, source);
    // Spares a large file that is no policy its second parsing.
    if (!written.includes("state_dir")) return undefined;
    const tree = salvageTree(file, written);
    const value = tree.kind === "map" ? tree.entries.get("state_dir")?.value : undefined;
    if (value?.kind !== "text" || value.isNull) return undefined;
    const { text, faults } = interpolate(value.text, source.env);
    return faults.length === 0 && stateDir.safeParse(text).success ? resolve(dirname(file), text) : undefined;
  } catch {
    // loadPolicy reports what is wrong with the file.
    return undefined;
  }
}

/** A syntax error elsewhere in the file leaves the one line readable. */
function salvageTree(file: string, text: string): Tree {
  try {
    return parseTree(file, text);
  } catch {
    return parseTree(file, /^["']?state_dir["']? *:.*/m.exec(text)?.[0] ?? "");
  }
}
