import { dirname } from "node:path";
import type { Policy } from "../model/policy.ts";
import { buildPolicy, watchesLabelled } from "./build.ts";
import { closedVariables } from "./closed-file.ts";
import { findInconsistencies } from "./consistency.ts";
import { embeddedPolicy } from "./embedded.ts";
import { findPolicyFile, type PolicySource, readPolicyFile } from "./file.ts";
import { explainIssues } from "./issues.ts";
import { invalidPolicy } from "./problems.ts";
import { MAX_PROBLEMS, Reading } from "./reading.ts";
import { POLICY_VERSION, policy as policySchema } from "./schema/policy.ts";
import { parseTree, type Tree } from "./tree.ts";

export { declaredStateDir } from "./declared-state-dir.ts";
export type { PolicySource };

/** Throws `invalid-policy` unless all of the policy is sound: heal never acts on part of one. */
export function loadPolicy(source: PolicySource): Policy {
  const file = findPolicyFile(source);
  if (file === undefined) return embeddedPolicy(source.env);

  const tree = parseTree(file, readPolicyFile(file, source));
  checkEmptyOrLater(file, tree);

  const reading = new Reading(source.env);
  const data = reading.read({ line: tree.line, value: tree }, policySchema, []);
  const closed = closedVariables(file, reading.problems);
  if (closed) throw closed;
  if (reading.problems.length >= MAX_PROBLEMS) throw invalidPolicy(file, reading.problems);
  const { data: input, error } = validate(file, data);
  const malformed = [...reading.problems, ...explainIssues(error?.issues ?? [], reading)];
  if (!input || malformed.length > 0) throw invalidPolicy(file, malformed);

  const inconsistent = findInconsistencies(input, watchesLabelled(input), reading);
  if (inconsistent.length > 0) throw invalidPolicy(file, inconsistent);

  return { file, ...buildPolicy(input, reading.variables, dirname(file)) };
}

function validate(file: string, data: unknown): ReturnType<typeof policySchema.safeParse> {
  try {
    return policySchema.safeParse(data);
  } catch (error) {
    // zod passes its findings as arguments, and some 100,000 of them overflow the stack.
    if (!(error instanceof RangeError)) throw error;
    const cure = "Check the longest lists and the anchors that are used most.";
    throw invalidPolicy(file, [{ line: 1, cause: "the policy has too many mistakes to list.", cure }]);
  }
}

/** Comes first, since complaints about single keys would mislead in both cases. */
function checkEmptyOrLater(file: string, tree: Tree): void {
  if (tree.kind === "text" && tree.isNull) {
    const cure = "Start the file with `version: 1`. `heal init` prints a policy for this host.";
    throw invalidPolicy(file, [{ line: 1, cause: "the policy is empty.", cure }]);
  }
  const version = tree.kind === "map" ? tree.entries.get("version")?.value : undefined;
  if (version?.kind === "text" && /^\d{1,3}$/.test(version.text) && Number(version.text) > POLICY_VERSION) {
    const cause = `the policy is version ${version.text}, and this heal reads version ${POLICY_VERSION}.`;
    const cure = `Upgrade heal, or write the policy for \`version: ${POLICY_VERSION}\`.`;
    throw invalidPolicy(file, [{ line: version.line, cause, cure }]);
  }
}
