import type { ErrorCode } from "yaml";
import type { Problem } from "./problems.ts";

type Wording = [cause: string, cure: string];

const INDENTATION = "Line up the keys of one block, and quote a value that contains `: `.";

// The parser's own messages quote the source, which may hold a secret.
const WORDING: Partial<Record<ErrorCode, Wording>> = {
  MULTIPLE_DOCS: ["a second YAML document starts here.", "Remove the `---` and join the two."],
  TAB_AS_INDENT: ["a tab is used as indentation.", "Indent with spaces."],
  BAD_INDENT: [
    "the indentation is wrong, or a bracket is still open.",
    "Line up the keys of one block, and close every `[` and `{`.",
  ],
  BLOCK_AS_IMPLICIT_KEY: ["a key follows another key's value.", INDENTATION],
  MULTILINE_IMPLICIT_KEY: [
    "a key runs over several lines.",
    "Write `key: value`, with a space after the colon.",
  ],
  MISSING_CHAR: [
    "a quote, bracket, comma, colon or space is missing.",
    "Close what is open, and write `key: value` with a space after the colon.",
  ],
  BAD_DQ_ESCAPE: [
    "a backslash in double quotes starts no known escape.",
    "Use single quotes, or double the backslash.",
  ],
  BAD_SCALAR_START: ["a value starts with a character that YAML reserves.", "Put the value in quotes."],
  RESOURCE_EXHAUSTION: ["the policy is nested too deeply.", "Check that this is the right file."],
};

const OTHERWISE: Wording = ["this is not valid YAML.", "Check the indentation, quotes and brackets here."];

/** Pasted from a web page, it looks like a space, and YAML reads it as a letter. */
export const NO_BREAK_SPACE = {
  cause: "a no-break space (U+00A0) stands where a space is due.",
  cure: "Type a plain space in its place, or quote a value that needs it.",
};

export function syntaxProblem(code: ErrorCode, line: number, sourceLine: string): Problem {
  const [cause, cure] = WORDING[code] ?? OTHERWISE;
  const withoutQuoted = sourceLine.replace(/"[^"]*"|'[^']*'/g, "");
  if (sourceLine.startsWith("```")) {
    return { line, cause: "this is a Markdown code fence.", cure: "Remove the lines that start with ```." };
  }
  if (withoutQuoted.includes("\u00a0")) return { line, ...NO_BREAK_SPACE };
  const bracket = withoutQuoted.search(/[[{]/);
  if (bracket >= 0 && withoutQuoted.includes("${", bracket)) {
    return { line, cause, cure: 'Inside `[ ]` or `{ }`, a variable needs quotes: "${NAME}".' };
  }
  return { line, cause, cure };
}
