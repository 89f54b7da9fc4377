// How errors read. Each pattern matches a whole line or its start, so that a headline about an error is not one.

const STATUS_TEXT =
  "bad gateway|gateway time-?out|service (?:temporarily )?unavailable|(?:internal )?server error|" +
  "(?:page |file )?not found|forbidden|bad request|unauthorized";

/** What frameworks say in place of a page or a component that has crashed. */
export const CRASH_LINES = [
  /^unexpected application error!$/i,
  /^application error: an? (?:client|server)-side exception .*$/i,
  /^(?:whitelabel error page|error establishing a database connection)$/i,
  /^there has been a critical error on (?:this|your) website\b/i,
  /^server error in '.*' application\.?$/i,
  /^an unhandled (?:error has occurred|exception occurred while processing the request)\b/i,
  /^\w*(?:Error|Exception|DoesNotExist|Configured|Host|Match) at \/\S*$/,
];

export const ERROR_LINES = [
  ...CRASH_LINES,
  new RegExp(
    `^(?:http )?(?:(?:error|status):? )?(?:[45]\\d\\d\\W{1,3})?(?:${STATUS_TEXT})(?: \\(?[45]\\d\\d\\)?)?[.!]?$`,
    "i",
  ),
  /^(?:http )?error:? [45]\d\d$/i,
  /^(?:application|internal|database|fatal) error[.!]?$/i,
  /^(?:(?:oops|whoops|sorry|we're sorry)\W{1,3}(?:but |looks like )?)?something went wrong[.!]?$/i,
  /^an? (?:unexpected |internal |unknown )?error (?:has )?occurred[.!]?$/i,
  /^this page could not be found\.?$/i,
  /^(?:no healthy upstream|no available server|upstream connect error .*|cannot get \/\S*)$/i,
  /^(?:no input file specified|primary script unknown)\.?$/i,
  /^\{\s*"error"\s*:\s*(?:"[^"]|\{\s*"|true).*\}$/,
  /^(?:[\w ]{1,30}: )?SQLSTATE\[/,
];

/** Too common to fail a page, unless they have taken the place of its content. */
export const COMPLAINTS = [
  /^(?:(?:application|connection|database|fatal|network|server|unexpected|unknown) )?error(?:[:!]|\.?$)/i,
  /^[\w.$\\]+(?:Error|Exception)(?::|$)/,
  /^(?:\w+\W{1,3})?(?:failed to|unable to|could not|couldn't|cannot|can't|error) (?:load|fetch|connect|reach|open|read)/i,
  /\b(?:something went wrong|an? (?:\w+ )?error (?:has )?occurred|connection refused|ECONNREFUSED)\b/i,
];

export const EXCEPTION =
  /^(?:Traceback \(most|panic: |Exception in |(?:Uncaught |(?:PHP )?Fatal error: )*[\w.$\\]*(?:Error|Exception)(?::|$))/;
export const FRAME =
  /^(?:at \S.*:(?:line )?\d+\)?$|File ".+", line \d+|#\d+ \S|(?:from )?\S+\.(?:go|rb):\d+|\S+\(\w+\.java:\d+\)$)/;
export const PHP_FATAL = /((?:PHP )?(?:Fatal|Parse) error: .*)/;
export const PHP_PLACE = /\bin \S.* on line \d+$/;

export function matchesAny(shapes: RegExp[], text: string): boolean {
  return shapes.some((shape) => shape.test(text));
}
