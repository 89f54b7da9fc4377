import type { Scrub } from "../../model/secrets.ts";
import { oneLine } from "../../model/text.ts";

const LONGEST_MESSAGE = 2000;

const CHANGING_PARTS: [RegExp, string][] = [
  [/\b(?:https?|wss?|blob):\S+/g, "<url>"],
  [/[\w./~-]+\.(?:[cm]?js|css)\b(?:\?\S*)?(?::\d+)*/g, "<file>"],
  [/\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi, "#"],
  // Numbers, and hashes and ids, which nearly always hold a digit.
  [/[\w$]*\d[\w$]*(?:[.:,-]\d\w*)*|\b[a-f]{8,}\b/g, "#"],
  // Minified names: `Xe.map is not a function`, `(0 , r.ab) is not…`, `Cannot access 'n' before…`.
  [/(?<![\w$.])(?:[\w$]{1,3}|#)(?=[.[(]\S| is (?:not|undefined|null))/g, "_"],
  [/(?<=\.)(?:[\w$]{1,2}|#)(?![\w$])/g, "_"],
  [/'(?:[\w$]{1,2}|#)'|'[\w$]{3}'(?= before| as it| has already)/g, "'_'"],
];

/** An error without the parts that change from one load or build to the next. */
export function signatureOf(error: string, scrub: Scrub): string {
  const line = oneLine(scrub(error).split("\n")[0] ?? "", LONGEST_MESSAGE);
  return oneLine(CHANGING_PARTS.reduce((rest, [part, mark]) => rest.replace(part, mark), line));
}

/** The errors that a page throws when another party's script or API is away. */
export function followsFromOutage(signature: string, failed: { script: boolean; request: boolean }): boolean {
  return (
    (failed.script && /^ReferenceError: \S+ is not defined/.test(signature)) ||
    (failed.request && /Failed to fetch|Network ?Error/.test(signature))
  );
}
