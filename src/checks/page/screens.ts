import type { PageTraits } from "../../model/page.ts";
import { isIn, type Line, linesOf, onlyWait, textOf } from "./content.ts";
import {
  COMPLAINTS,
  CRASH_LINES,
  ERROR_LINES,
  EXCEPTION,
  FRAME,
  matchesAny,
  PHP_FATAL,
  PHP_PLACE,
} from "./error-text.ts";
import { lineMark } from "./marks.ts";
import { isCode, type Observation } from "./observation.ts";

/** A page with more prose than this, in characters, has something to say besides an error. */
const LONGEST_ERROR_PAGE = 400;
const MOST_ERROR_LINES = 8;
/** Shorter lines are labels and menu items. */
const SHORTEST_PROSE = 60;
const LONGEST_LINE = 800;
const LONGEST_DEFAULT_PAGE = 6000;

const SERVER =
  /\b(?:nginx|openresty|tengine|angie|apache2?|httpd|caddy|lighttpd|litespeed|tomcat|jetty|wildfly|IIS|(?:web|http) ?server)\b/i;
const GREETING =
  /\b(?:welcome to|(?:default|test|placeholder|welcome) (?:web )?(?:page|site)|works!|congratulations)|^Apache Tomcat\b/i;
const TO_THE_ADMINISTRATOR =
  /successfully (?:installed|started)|(?:further|additional) configuration|replace this (?:file|page)|if you(?: can|'re| are)? (?:see|read)(?:ing)? this|server is (?:working|running)|has not (?:yet )?(?:been )?(?:configured|set up)/i;
const PLACEHOLDER_TITLE =
  /^(?:Index of \/|Directory listing for \/|listing directory \/|Files within |The install worked successfully|Ruby on Rails \d|(?:PHP [\d.]+\S* - )?phpinfo\(\))/;

/** Something that the page shows in place of the application. */
export interface Screen {
  /** Completes "page URL ...". */
  found: string;
  /** Some applications are just that, so it counts only where the known-good release was something else. */
  needsBaseline?: boolean;
  /** A page that is still starting may show it for a while. */
  mayPass?: boolean;
}

interface View {
  seen: Observation;
  lines: Line[];
  /** The lines that the known-good release did not show, but for the header, the navigation and the footer. */
  fresh: Line[];
  /** A third or more of the known-good release's lines are gone. */
  replaced: boolean;
  traits?: PageTraits;
}

type Recogniser = (view: View) => Screen | undefined;

const RECOGNISERS: Recogniser[] = [
  source,
  defaultPage,
  phpFatal,
  stackTrace,
  errorMessage,
  ownCrash,
  waiting,
  placeholder,
];

export function screensOf(seen: Observation, traits?: PageTraits): Screen[] {
  const lines = linesOf(seen.shown).map((line) => ({ ...line, text: line.text.slice(0, LONGEST_LINE) }));
  const before = new Set(traits?.lines);
  const body = lines.filter((line) => !isIn(line, "landmark"));
  const marks = new Set(bodyMarks(seen));
  const gone = [...before].filter((mark) => !marks.has(mark)).length;
  const fresh = body.filter(({ text }) => !before.has(lineMark(text)));
  const view = { seen, lines, fresh, replaced: gone > 0 && 3 * gone >= before.size, traits };
  return RECOGNISERS.flatMap((recognise) => recognise(view) ?? []);
}

export function bodyMarks({ shown }: Observation): string[] {
  const body = linesOf(shown).filter((line) => !isIn(line, "landmark"));
  return [...new Set(body.map(({ text }) => lineMark(text.slice(0, LONGEST_LINE))))];
}

function source({ seen, lines, traits }: View): Screen | undefined {
  const { contentType, serverTag } = seen;
  const text = textOf(lines);
  if (contentType.includes("html")) {
    // A page that works may hold a stray tag.
    return (
      serverTag && { found: "is PHP source that the server did not run", needsBaseline: !serverTag.leads }
    );
  }
  if (/<\?php\b/.test(text)) return { found: "is PHP source, served as text" };
  if (/^<(?:!doctype html|html)\b/i.test(text)) return { found: `is HTML source, served as ${contentType}` };
  return traits?.contentType.includes("html")
    ? { found: `is ${contentType}, and no longer a web page` }
    : undefined;
}

/** It greets, names a web server, and tells the administrator what to do next. */
function defaultPage({ seen, lines }: View): Screen | undefined {
  const text = textOf(lines);
  const names = [seen.title, lines[0]?.text ?? ""];
  const name = names.find((each) => GREETING.test(each) || /^IIS Windows/.test(each));
  const isBare = /^(?:It works!)?$/.test(text);
  const hasMenu = lines.filter((line) => isIn(line, "landmark") && isIn(line, "control")).length > 2;
  const instructs = SERVER.test(`${seen.title} ${text}`) && TO_THE_ADMINISTRATOR.test(text);
  const isApplication =
    hasMenu || text.length > LONGEST_DEFAULT_PAGE || seen.shown.some(({ kind }) => kind === "field");
  const isDefault = name && !isApplication && (instructs || (isBare && (text || SERVER.test(name))));
  return isDefault ? { found: `is a web server's default page: "${name}"` } : undefined;
}

/** PHP stops where it fails, so its message ends the document, even inside an article or a hidden menu. */
function phpFatal({ seen, lines }: View): Screen | undefined {
  const all = seen.contentType.includes("html") ? linesOf(seen.pieces) : lines;
  const tail = all.filter(({ text }) => !/^#\d+ /.test(text)).slice(-4);
  const line = tail.findLast(({ text }) => /(?:Fatal|Parse) error: /.test(text));
  if (!line || isIn(line, "quote") || !PHP_PLACE.test(tail.at(-1)?.text.slice(-LONGEST_LINE) ?? ""))
    return undefined;
  const message = PHP_FATAL.exec(line.text.slice(-LONGEST_LINE))?.[1];
  return message ? { found: `ends in a PHP error: "${message}"` } : undefined;
}

/** A trace that is not quoted, on a page that has no prose to discuss it. */
function stackTrace({ lines, fresh }: View): Screen | undefined {
  const plain = fresh.filter(isPlain);
  const first = plain.findIndex(({ text }) => FRAME.test(text));
  const last = plain.findLastIndex(({ text }) => FRAME.test(text));
  const head = plain
    .slice(Math.max(0, first - 4), Math.max(0, first))
    .findLast(({ text }) => EXCEPTION.test(text));
  if (!head) return undefined;
  // Some traces quote source under each frame, and end in their message.
  const trace = new Set(plain.slice(plain.indexOf(head), last + 4));
  if (proseIn(fresh.filter((line) => !trace.has(line))) > LONGEST_ERROR_PAGE) return undefined;
  return { found: `shows ${head === lines[0] ? "only " : ""}a stack trace: "${head.text}"` };
}

/** A trace through the very scripts that the page runs, or a framework's own words for a crash. */
function ownCrash({ seen, lines, fresh }: View): Screen | undefined {
  const scripts = seen.requests.filter(isCode).map(({ url }) => `${url}:`);
  const at = lines.findIndex(
    (line) =>
      FRAME.test(line.text) &&
      !isIn(line, "entry", "article") &&
      scripts.some((url) => line.text.includes(url)),
  );
  const head = lines.slice(0, Math.max(0, at)).findLast(({ text }) => !FRAME.test(text));
  const notice = fresh.find((line) => isPlain(line) && matchesAny(CRASH_LINES, line.text));
  // A debug page is long, but opens with the crash.
  const isDebugPage = notice === lines[0] && hasTraceback(lines);
  const line = head ?? (isDebugPage || proseIn(fresh) <= LONGEST_ERROR_PAGE ? notice : undefined);
  return line && { found: `shows a crash screen: "${line.text}"` };
}

function hasTraceback(lines: Line[]): boolean {
  return lines.some(({ text }) => /^(?:Traceback|Stack Trace|Exception (?:Type|Details))\b/i.test(text));
}

/** An error that is all the page shows, or all that it shows besides its header and what it has always shown. */
function errorMessage({ seen, lines, fresh, replaced }: View): Screen | undefined {
  const opening = (some: Line[], shapes: RegExp[]): Line | undefined =>
    some.length <= MOST_ERROR_LINES &&
    textOf(some).length <= LONGEST_ERROR_PAGE &&
    !some.some((line) => isIn(line, "article"))
      ? some.slice(0, 2).find(({ text }) => matchesAny(shapes, text))
      : undefined;
  const fields = seen.shown.filter(({ kind }) => kind === "field");
  const whole = fields.length === 0 ? opening(lines, ERROR_LINES) : undefined;
  if (whole) return { found: `shows only an error: "${whole.text}"`, mayPass: true };

  const main = (some: Line[]): Line[] => some.filter((line) => !isIn(line, "landmark", "control"));
  // A form may greet a visitor who has not signed in with "Unauthorized".
  const hasForm = fields.some((field) => (replaced ? field.text === "password" : !isIn(field, "landmark")));
  const line = replaced
    ? opening(main(fresh), [...ERROR_LINES, ...COMPLAINTS])
    : opening(main(lines), ERROR_LINES);
  return line && !hasForm && !isIn(line, "quote", "entry")
    ? { found: `shows an error in place of its content: "${line.text}"`, mayPass: true }
    : undefined;
}

function waiting({ seen, fresh, replaced }: View): Screen | undefined {
  const spins = seen.shown.some((piece) => piece.spinning && !isIn(piece, "landmark"));
  if (!replaced || !(fresh.length > 0 ? onlyWait(fresh) : spins && !hasPictures(seen))) return undefined;
  return {
    found: `shows ${fresh.length > 0 ? `"${textOf(fresh)}"` : "a spinner"} in place of its content`,
    mayPass: true,
  };
}

function hasPictures({ shown }: Observation): boolean {
  return shown.some(
    (piece) => piece.kind === "graphic" && !piece.spinning && !isIn(piece, "landmark", "control"),
  );
}

function placeholder({ seen }: View): Screen | undefined {
  const name = PLACEHOLDER_TITLE.exec(seen.title)?.[0];
  return name
    ? { found: `is a directory listing or a placeholder: "${name.trim()}"`, needsBaseline: true }
    : undefined;
}

function proseIn(lines: Line[]): number {
  return textOf(lines.filter(({ text }) => text.length >= SHORTEST_PROSE && !FRAME.test(text))).length;
}

/** The page says it itself: it is no quotation, no link and no item of a list. */
function isPlain(line: Line): boolean {
  return !isIn(line, "quote", "article", "entry", "control");
}
