// Errors that a page shows, told apart from errors that it writes about.
import { isIn, type Line, linesOf, textOf } from "./content.ts";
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
import { isCode } from "./observation.ts";
import {
  explains,
  hasProse,
  isExplained,
  isPlain,
  LONGEST_ERROR_PAGE,
  LONGEST_LINE,
  NEARBY,
  type Screen,
  type View,
} from "./view.ts";

const MOST_ERROR_LINES = 8;
const XDEBUG_MARK = "( ! ) ";

export function phpFatal(view: View): Screen | undefined {
  const { seen, lines, fresh } = view;
  // PHP's own markup gives it away anywhere, even inside an article. A heading of the same words is none.
  const isBold = seen.pieces.some((piece, index) => {
    const next = seen.pieces[index + 1];
    const leadsLine = next?.block === piece.block && next.text.startsWith(":");
    return /^(?:Fatal|Parse) error$/.test(piece.text) && leadsLine && !isIn(piece, "quote");
  });
  const all = linesOf(seen.pieces).filter(({ text }) => !/^#\d+ /.test(text));
  // In HTML the whole trace is one line, which may be long.
  const namesPlace = ({ text }: Line): boolean => PHP_PLACE.test(text.slice(-LONGEST_LINE));
  for (const [index, line] of all.entries()) {
    const message = PHP_FATAL.exec(line.text)?.[1];
    const length = message ? all.slice(index, index + NEARBY).findIndex(namesPlace) + 1 : 0;
    if (!message || length === 0 || isIn(line, "quote")) continue;
    const shown = lines.find(({ text }) => text === line.text.slice(0, LONGEST_LINE));
    const endsPage = index + length === all.length && !isIn(line, "article");
    const standsAlone =
      shown &&
      isPlain(line) &&
      [message, XDEBUG_MARK + message].includes(line.text) &&
      fresh.includes(shown) &&
      !hasProse(fresh.filter((each) => each !== shown));
    if (isBold || ((endsPage || standsAlone) && !(shown && isExplained(view, shown))))
      return { found: `shows a PHP error: "${message.slice(0, LONGEST_LINE)}"` };
  }
  return undefined;
}

/** A trace that is not quoted, on a page that has no prose to discuss it. */
export function stackTrace(view: View): Screen | undefined {
  const { lines, fresh, traits } = view;
  const unquoted = fresh.filter((line) => !isIn(line, "quote", "entry", "control"));
  const first = unquoted.findIndex(({ text }) => FRAME.test(text));
  const last = unquoted.findLastIndex(({ text }) => FRAME.test(text));
  const head = unquoted
    .slice(Math.max(0, first - NEARBY), Math.max(0, first))
    .findLast(({ text }) => EXCEPTION.test(text));
  if (!head || isExplained(view, head, unquoted[last])) return undefined;
  // Some traces quote source under each frame, and end in their message.
  const trace = new Set(unquoted.slice(unquoted.indexOf(head), last + NEARBY));
  const rest = fresh.filter((line) => !trace.has(line));
  // An article may be about a trace, unless the trace is all that has changed.
  if (hasProse(rest) || (isIn(head, "article") && (!traits || rest.length > 0))) return undefined;
  return { found: `shows ${head === lines[0] ? "only " : ""}a stack trace: "${head.text}"` };
}

/** A trace through the very scripts that the page runs, a debugger's page, or a framework's words for a crash. */
export function crash(view: View): Screen | undefined {
  const { seen, lines, body, fresh } = view;
  const scripts = [...seen.homes, ...seen.requests.filter(isCode).map(({ url }) => url)];
  const ownFrame = fresh.findIndex(
    (line) =>
      FRAME.test(line.text) &&
      !isIn(line, "entry", "article") &&
      scripts.some((url) => line.text.includes(`${url}:`)),
  );
  const thrown = fresh.slice(0, Math.max(0, ownFrame)).findLast(({ text }) => !FRAME.test(text));

  const [top] = lines;
  const isDebugger =
    top &&
    isPlain(top) &&
    matchesAny([EXCEPTION, ...CRASH_LINES], top.text) &&
    lines
      .slice(1)
      .some(
        (line) => isPlain(line) && /^(?:Traceback|Stack Trace|Exception (?:Type|Details))\b/i.test(line.text),
      ) &&
    !lines.some((line) => isIn(line, "landmark") && isIn(line, "control"));
  // A manual may gain a short section that is named after a crash.
  const headsSection = (line: Line): boolean => {
    const next = lines[lines.indexOf(line) + 1];
    return hasProse(body) && !!next && explains(view, next);
  };
  const notice = hasProse(fresh)
    ? undefined
    : fresh.find((line) => isPlain(line) && matchesAny(CRASH_LINES, line.text) && !headsSection(line));
  const line = thrown ?? (isDebugger ? top : notice);
  return line && { found: `shows a crash screen: "${line.text}"` };
}

/** An error that is all the page shows, or all that it shows besides its header and what it has always shown. */
export function errorMessage({ seen, lines, body, fresh, gone, replaced }: View): Screen | undefined {
  const fields = seen.shown.filter(({ kind }) => kind === "field");
  const whole = fields.length === 0 ? soleError(lines, ERROR_LINES) : undefined;
  if (whole) return { found: `shows only an error: "${whole.text}"`, mayPass: true };

  // A form may greet a visitor who has not signed in with "Unauthorized".
  const hasForm = fields.some((field) => (replaced ? field.text === "password" : !isIn(field, "landmark")));
  const main = (replaced ? fresh : body).filter((line) => !isIn(line, "control"));
  const line = soleError(
    main,
    replaced && main.length <= gone ? [...ERROR_LINES, ...COMPLAINTS] : ERROR_LINES,
  );
  if (!line || hasForm || isIn(line, "quote", "entry")) return undefined;
  return { found: `shows an error in place of its content: "${line.text}"`, mayPass: true };
}

function soleError(lines: Line[], shapes: RegExp[]): Line | undefined {
  const isShort = lines.length <= MOST_ERROR_LINES && textOf(lines).length <= LONGEST_ERROR_PAGE;
  if (!isShort || lines.some((line) => isIn(line, "article"))) return undefined;
  return lines.slice(0, 2).find(({ text }) => matchesAny(shapes, text));
}
