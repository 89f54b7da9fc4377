import type { Scrub } from "../../model/secrets.ts";
import { counted, oneLine } from "../../model/text.ts";
import { markOf } from "./marks.ts";
import { type Exchange, isIgnored, type Observation, type Subject } from "./observation.ts";

const LONGEST_MESSAGE = 2000;
/** The errors that the language itself raises. Sound pages log others, such as "not signed in", on purpose. */
const BUG = /^(?:Type|Reference|Syntax|Range|ChunkLoad)Error\b|Minified React error/;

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

export interface ErrorFindings {
  /** The signatures of its own uncaught errors. */
  errors: string[];
  faults: string[];
  notes: string[];
}

interface Circumstances {
  isOwn(url: string): boolean;
  /** The failed requests that are no fault of the page. */
  away: Exchange[];
  /** The page shows far less than the known-good release. */
  shrunk: boolean;
  /** Its backend fails now and then. */
  flaky: boolean;
}

export function weighErrors(
  { check, baseline, scrub, earlier = [] }: Subject,
  seen: Observation,
  { isOwn, away, shrunk, flaky }: Circumstances,
): ErrorFindings {
  const own = seen.errors.filter(
    ({ text, sources }) =>
      (sources.length === 0 || sources.some(isOwn)) && !isIgnored(check, text, ...sources.slice(0, 1)),
  );
  const signatures = (caught: boolean): string[] => [
    ...new Set(own.filter((each) => each.caught === caught).map(({ text }) => signatureOf(text, scrub))),
  ];
  const isUnseen = (error: string): boolean =>
    !baseline?.errors.includes(error) && !baseline?.traits?.errors.includes(markOf(error));
  // An error that comes and goes with a request is that request's.
  const comesAndGoes = (error: string): boolean =>
    flaky && earlier.some((take) => !take.errors.some(({ text }) => signatureOf(text, scrub) === error));
  const isNew = (error: string): boolean =>
    !!baseline && isUnseen(error) && !followsFromOutage(error, away) && !comesAndGoes(error);

  const errors = signatures(false);
  const crashes = shrunk ? signatures(true).filter((error) => BUG.test(error) && isNew(error)) : [];
  const faults = [
    ...errors.filter(isNew).map((error) => `throws a new error: ${error}`),
    ...crashes.map((error) => `has lost much of its content, and logs a new error: ${error}`),
  ].slice(0, 2);
  if (errors.length === 0 || faults.length > 0) return { errors, faults, notes: [] };

  const thrown = `throws ${counted(errors.length, "error")}`;
  const unseen = errors.find(isUnseen);
  const cause = unseen && comesAndGoes(unseen) ? "a request fails now and then" : "another site is away";
  const excuse = baseline ? `while ${cause}` : "with no known-good release to compare";
  const note = unseen ? `${thrown}, ${excuse}: ${unseen}` : `${thrown}, as the known-good release did`;
  return { errors, faults, notes: [note] };
}

/** The errors that a page throws when another party's script or API is away. */
function followsFromOutage(signature: string, away: Exchange[]): boolean {
  const lacks = (wanted: Exchange["kind"]): boolean => away.some(({ kind }) => kind === wanted);
  return (
    (lacks("script") && /^ReferenceError: \S+ is not defined/.test(signature)) ||
    (lacks("data") && /Failed to fetch|Network ?Error/.test(signature))
  );
}
