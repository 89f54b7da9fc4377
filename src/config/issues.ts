import type * as z from "zod/mini";
import { listNames, type Problem, quoteName, suggest } from "./problems.ts";
import { MAX_PROBLEMS, type Path, type Place, type Reading } from "./reading.ts";
import type { Hint } from "./schema/fields.ts";

type Issue = z.core.$ZodIssue;

/** Words zod's findings from the schema alone, so that no value can reach a message. */
export function explainIssues(issues: Issue[], reading: Reading): Problem[] {
  return issues
    .slice(0, MAX_PROBLEMS)
    .flatMap((issue) => pathsOf(issue, []))
    .flatMap((path) => {
      const place = reading.placeOf(path);
      return place?.reported ? [] : [explain(path, place)];
    });
}

/** Of a union's branches, only the one with the value's shape has something to say. */
function pathsOf(issue: Issue, parent: Path): Path[] {
  const path = [...parent, ...issue.path];
  if (issue.code !== "invalid_union") return [path];
  const branch = issue.errors.find((inner) => inner.every((each) => each.path.length > 0));
  return branch ? branch.flatMap((each) => pathsOf(each, path)) : [path];
}

function explain(path: Path, place: Place | undefined): Problem {
  const subject = subjectOf(path);
  if (!place) return { line: 1, cause: `${subject} is not valid.`, cure: "See docs/policy.md." };
  const { line, tree } = place;
  const { expected, cure } = place.hint ?? plainHint(place, String(path.at(-1)));
  if (!tree) return { line, cause: `${subject} is missing.`, cure };
  const empty = tree.kind === "text" && tree.isNull;
  return { line, cause: `${subject} ${empty ? "has no value, and " : ""}must be ${expected}.`, cure };
}

function subjectOf(path: Path): string {
  const last = path.at(-1);
  if (last === undefined) return "the policy";
  if (typeof last === "number") return `entry ${last + 1} of ${subjectOf(path.slice(0, -1))}`;
  return quoteName(String(last));
}

function plainHint({ schema, tree }: Place, key: string): Hint {
  const { def, values } = schema._zod;
  if (values) {
    const known = [...values].map(String);
    const cure = suggest(tree?.kind === "text" ? tree.text : "", known);
    return { expected: `one of ${listNames(known)}`, cure };
  }
  if (def.type === "array") {
    return {
      expected: "a list",
      cure: `Start each entry with \`- \`, or write \`${key}: [first, second]\`.`,
    };
  }
  const keys = def.type === "object" ? ` The keys here are ${listNames(Object.keys(def.shape))}.` : "";
  return { expected: "a block of keys", cure: `Write \`key: value\` on each line of the block.${keys}` };
}
