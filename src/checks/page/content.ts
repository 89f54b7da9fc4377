import type { PNG } from "pngjs";
import { hasInk } from "./picture.ts";
import type { Piece } from "./script.ts";

/** Graphics up to these sizes, in pixels, are no content by themselves. */
const LARGEST_ICON = 128;
const LARGEST_SPINNER = 256;
/** A page with more text than this, in characters, has something to say besides an error. */
const LONGEST_ERROR_PAGE = 400;
const MOST_ERROR_LINES = 8;

const WAITING = /^(?:(?:loading|please wait|just a moment|one moment)\b[\p{L} ]{0,20})?[\s\d%.…,!]*$/iu;
const STATUS_TEXT =
  "bad gateway|gateway time-?out|service (?:temporarily )?unavailable|(?:internal )?server error|" +
  "(?:page |file )?not found|forbidden|bad request|unauthorized";
/** Each matches a whole line, so that a headline about an error is not taken for one. */
const ERROR_LINES = [
  new RegExp(
    `^(?:http )?(?:error:? )?(?:[45]\\d\\d\\W{1,3})?(?:${STATUS_TEXT})(?: \\(?[45]\\d\\d\\)?)?[.!]?$`,
    "i",
  ),
  /^(?:http )?error:? [45]\d\d$/i,
  /^(?:unexpected )?application error(?:[.!]?|: an? (?:client|server)-side exception .*)$/i,
  /^(?:(?:oops|sorry|we're sorry)\W{1,3}(?:but )?)?something went wrong[.!]?$/i,
  /^an? (?:unexpected |internal |unknown )?error (?:has )?occurred[.!]?$/i,
  /^(?:whitelabel error page|error establishing a database connection|this page could not be found\.?)$/i,
  /^(?:no healthy upstream|no available server|upstream connect error .*|cannot get \/\S*)$/i,
  /^(?:PHP )?(?:Fatal|Parse) error: .* on line \d+$/,
  /^\{\s*"error"\s*:\s*(?:"[^"]|\{\s*"|true).*\}$/,
];
const EXCEPTION =
  /^(?:Traceback \(most|panic: |Exception in |(?:Uncaught |Fatal error: )*[\w.$\\]*(?:Error|Exception)(?::|$))/;
const FRAME = /^(?:at \S.*:(?:line )?\d+\)?$|File ".+", line \d+|#\d+ \S|\S+\.(?:go|rb):\d+)/;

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
    onScreen.some(({ covered }) => covered) || (seen.size === 0 && onScreen.some(({ text }) => text));
  return pieces.filter((piece) => isSpace(piece) || (inView(piece) ? seen.has(piece) : !restHidden));
}

export function linesOf(pieces: Piece[]): string[] {
  const texts = pieces.filter(({ kind }) => kind === "text");
  return texts
    .map(({ text, block }, index) => (block === texts[index - 1]?.block ? text : `\n${text}`))
    .join("")
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").trim())
    .filter(Boolean);
}

/** How the page is blank, if it is. `all` includes the pieces that do not show. */
export function blankness(shown: Piece[], all: Piece[]): string | undefined {
  const lines = linesOf(shown);
  // A number with no word of waiting beside it is content: a counter, a clock.
  const waits =
    lines.every((line) => WAITING.test(line)) && !lines.every((line) => /^[\d .,]*\d$/.test(line));
  if ((lines.length > 0 && !waits) || shown.some(isSubstantial)) return undefined;
  if (all.some(({ covered }) => covered)) return "is blank: its content is covered";
  if (lines.length > 0) return `is blank but for "${lines.join(" ")}"`;
  if (shown.some(({ kind }) => kind === "graphic")) return "is blank but for a spinner or an icon";
  return linesOf(all).length > 0 ? "is blank: its text cannot be seen" : "is blank";
}

/** The error that is all the page shows, if so. */
export function soleError(shown: Piece[]): string | undefined {
  if (shown.some(({ kind, inArticle }) => kind === "field" || inArticle)) return undefined;
  const lines = linesOf(shown).map((line) => line.slice(0, 2 * LONGEST_ERROR_PAGE));
  const frames = lines.filter((line) => FRAME.test(line)).length;
  const prose = lines.filter((line) => !FRAME.test(line)).join(" ");
  const opening = lines.slice(0, 2);
  // Some traces quote a line of source under each frame.
  if (frames > 0 && prose.length <= LONGEST_ERROR_PAGE + 60 * frames && EXCEPTION.test(lines[0] ?? "")) {
    return `shows only a stack trace: "${lines[0]}"`;
  }
  if (prose.length > LONGEST_ERROR_PAGE || lines.length > MOST_ERROR_LINES) return undefined;
  const error = opening.find((line) => ERROR_LINES.some((shape) => shape.test(line)));
  return error && `shows only an error: "${error}"`;
}

function isSubstantial({ kind, box, spinning }: Piece): boolean {
  if (kind !== "graphic") return kind === "field";
  return Math.max(box.width, box.height) > (spinning ? LARGEST_SPINNER : LARGEST_ICON);
}
