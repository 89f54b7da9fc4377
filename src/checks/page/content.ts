import type { PNG } from "pngjs";
import { hasInk } from "./picture.ts";
import type { Piece, Place } from "./script.ts";

/** Graphics up to these sizes, in pixels, are no content by themselves. */
const LARGEST_ICON = 128;
const LARGEST_SPINNER = 256;

const WAITING = /^(?:(?:loading|please wait|just a moment|one moment)\b[\p{L} ]{0,20})?[\s\d%.…,!]*$/iu;

/** One line of text as a reader sees it. */
export interface Line {
  text: string;
  /** The places that all of it is in. */
  places: Place[];
}

/** The pieces that a person would see. Without a picture, this goes by layout alone. */
export function showing(
  pieces: Piece[],
  viewport: { width: number; height: number },
  picture?: PNG,
): Piece[] {
  const isSpace = ({ kind, text }: Piece): boolean => kind === "text" && text.trim() === "";
  const inView = ({ box }: Piece): boolean =>
    box.y < viewport.height && box.x < viewport.width && box.y + box.height > 0 && box.x + box.width > 0;
  const onScreen = pieces.filter((piece) => inView(piece) && !isSpace(piece));
  const seen = new Set(onScreen.filter(({ covered, box }) => !covered && (!picture || hasInk(picture, box))));
  // What hides the first screen is taken to hide the rest.
  const restHidden =
    onScreen.some(({ covered }) => covered) ||
    (seen.size === 0 && onScreen.some(({ kind }) => kind === "text"));
  return pieces.filter((piece) => isSpace(piece) || (inView(piece) ? seen.has(piece) : !restHidden));
}

export function linesOf(pieces: Piece[]): Line[] {
  const lines: { text: string; places?: Place[] }[] = [];
  let lastBlock: number | undefined;
  for (const { kind, text, block, places } of pieces) {
    if (kind !== "text") continue;
    for (const [index, part] of text.split("\n").entries()) {
      const begun = index === 0 && block === lastBlock ? lines.pop() : undefined;
      const shared = begun?.places?.filter((place) => places.includes(place)) ?? places;
      lines.push({ text: (begun?.text ?? "") + part, places: part.trim() ? shared : begun?.places });
    }
    lastBlock = block;
  }
  return lines.flatMap(({ text, places }) =>
    places ? [{ text: text.replace(/\s+/g, " ").trim(), places }] : [],
  );
}

export function isIn({ places }: { places: Place[] }, ...wanted: Place[]): boolean {
  return wanted.some((place) => places.includes(place));
}

export function textOf(lines: Line[]): string {
  return lines.map(({ text }) => text).join(" ");
}

/** Whether the lines only ask the reader to wait. A number by itself is content: a counter, a clock. */
export function onlyWait(lines: Line[]): boolean {
  return (
    lines.every(({ text }) => WAITING.test(text)) && !lines.every(({ text }) => /^[\d .,]*\d$/.test(text))
  );
}

/** How the page is blank, if it is. `all` includes the pieces that do not show. */
export function blankness(shown: Piece[], all: Piece[]): string | undefined {
  const lines = linesOf(shown);
  if ((lines.length > 0 && !onlyWait(lines)) || shown.some(isSubstantial)) return undefined;
  if (all.some(({ covered }) => covered)) return "is blank: its content is covered";
  if (lines.length > 0) return `is blank but for "${textOf(lines)}"`;
  if (shown.some(({ kind }) => kind === "graphic")) return "is blank but for a spinner or an icon";
  return linesOf(all).length > 0 ? "is blank: its text cannot be seen" : "is blank";
}

function isSubstantial({ kind, box, spinning }: Piece): boolean {
  if (kind !== "graphic") return kind === "field";
  return Math.max(box.width, box.height) > (spinning ? LARGEST_SPINNER : LARGEST_ICON);
}
