import type { Scrub } from "../model/secrets.ts";

const PROSE = new Set([
  "text",
  "reason",
  "tried",
  "waiting",
  "next",
  "note",
  "cause",
  "failure",
  "detail",
  "summary",
  "remark",
  "command",
  "url",
]);

/** JSON for the browser. Writers scrub what they store, but a person may have typed a secret into a reason. */
export function scrubbedJson(value: object, scrub: Scrub): string {
  return JSON.stringify(value, (key, each) =>
    typeof each === "string" && PROSE.has(key) ? scrub(each) : each,
  );
}
