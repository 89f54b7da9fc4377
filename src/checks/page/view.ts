import type { PageTraits } from "../../model/page.ts";
import { isIn, type Line, linesOf, textOf } from "./content.ts";
import { APOLOGY, COMPLAINTS, ERROR_LINES, FRAME, matchesAny } from "./error-text.ts";
import { lineMark } from "./marks.ts";
import type { Observation } from "./observation.ts";

/** A page with more prose than this, in characters, has something to say besides an error. */
export const LONGEST_ERROR_PAGE = 400;
export const LONGEST_LINE = 800;
/** Shorter lines are labels and menu items. */
const SHORTEST_PROSE = 60;
const SENTENCE = /^(?:\S+ ){4,}\S*[.:]$/;
/** How many lines may stand between an error's message and its trace, its place or its explanation. */
export const NEARBY = 4;

/** Something that the page shows in place of the application. */
export interface Screen {
  /** Completes "page URL ...". */
  found: string;
  /** Some applications are just that, so it counts only where the known-good release was something else. */
  needsBaseline?: boolean;
  /** A page that is still starting may show it for a while. */
  mayPass?: boolean;
}

/** A page's text, beside that of the known-good release. */
export interface View {
  seen: Observation;
  traits?: PageTraits;
  lines: Line[];
  /** The lines outside the header, the navigation and the footer. */
  body: Line[];
  /** Those of them that the known-good release did not show. */
  fresh: Line[];
  /** How many of the known-good release's lines are gone, and whether that is a third or more. */
  gone: number;
  replaced: boolean;
}

export function viewOf(seen: Observation, traits?: PageTraits): View {
  const lines = linesOf(seen.shown).map((line) => ({ ...line, text: line.text.slice(0, LONGEST_LINE) }));
  const body = lines.filter((line) => !isIn(line, "landmark"));
  const before = new Set(traits?.lines);
  const marks = traits ? body.map(({ text }) => lineMark(text)) : [];
  const gone = before.size - new Set(marks.filter((mark) => before.has(mark))).size;
  const fresh = body.filter((_line, index) => !before.has(marks[index] ?? ""));
  return { seen, traits, lines, body, fresh, gone, replaced: gone > 0 && 3 * gone >= before.size };
}

/** Whether there is enough text for the page to be about an error, as opposed to having one. */
export function hasProse(lines: Line[]): boolean {
  const prose = lines.filter(({ text }) => text.length >= SHORTEST_PROSE && !FRAME.test(text));
  return textOf(prose).length > LONGEST_ERROR_PAGE;
}

/**
 * Whether the lines from `first` to `last` came with a sentence that introduces them, or with text on both sides that
 * explains them. An error that has really happened comes alone, or with an apology.
 */
export function isExplained(view: View, first: Line, last = first): boolean {
  const { lines, fresh } = view;
  const [start, end] = [lines.indexOf(first), lines.indexOf(last) + 1];
  const above = lines.slice(Math.max(0, start - 2), start).filter((line) => fresh.includes(line));
  const lead = lines[start - 1];
  const isItsHeading = ({ text }: Line): boolean => first.text.startsWith(`${text}:`);
  if (!lead || !above.includes(lead) || above.some((line) => isApology(line) && !isItsHeading(line)))
    return false;
  return (
    (explains(view, lead) && lead.text.endsWith(":")) ||
    lines.slice(end, end + NEARBY).some((line) => explains(view, line))
  );
}

/** It is a new sentence, and no apology. */
export function explains({ fresh }: View, line: Line): boolean {
  return SENTENCE.test(line.text) && !isApology(line) && fresh.includes(line);
}

function isApology({ text }: Line): boolean {
  return matchesAny([APOLOGY, ...ERROR_LINES, ...COMPLAINTS], text);
}

/** The page says it itself: it is no quotation, no link and no item of a list. */
export function isPlain(line: Line): boolean {
  return !isIn(line, "quote", "article", "entry", "control");
}
