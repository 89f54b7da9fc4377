// How errors read. Each pattern matches a whole line or its start, so that a headline about an error is not one.

const STATUS_TEXT =
  "bad gateway|gateway time-?out|service (?:temporarily )?unavailable|(?:internal )?server error|" +
  "(?:page |file )?not found|forbidden|bad request|unauthorized";

/** What frameworks say in place of a page or a component that has crashed. */
export const CRASH_LINES = [
  /^unexpected application error!$/i,
  /^application error: an? (?:client|server)-side exception .*$/i,
  /^(?:whitelabel error page|error establishing a database connection)$/i,
  /^(?:this page crashed|the website encountered an unexpected error)\.(?: (?:please )?try again later\.)?$/i,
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
  /^(?:(?:oops|whoops|sorry|we're sorry)\W{1,3}(?:but |looks like )?)?something went wrong(?:\W{1,3}(?:please )?try again(?: later)?)?[.!]?$/i,
  /^an? (?:unexpected |internal |unknown |database )?error (?:has )?occurred[.!]?$/i,
  /^this page (?:could not be found|couldn't load)\.?$/i,
  /^(?:no healthy upstream|no available server|upstream connect error .*|cannot get \/\S*)$/i,
  /^(?:no input file specified|primary script unknown)\.?$/i,
  /^\{\s*"error"\s*:\s*(?:"[^"]|\{\s*"|true).*\}$/,
  /^(?:[\w ]{1,30}: )?SQLSTATE\[/,
];

/** Too common to fail a page, unless they have taken the place of its content. */
export const COMPLAINTS = [
  /^(?:(?:application|connection|database|fatal|network|server|unexpected|unknown) )?error(?:[:!]|\.?$)/i,
  /^[\w.$\\]+(?:Error|Exception)(?::|$)|^Traceback \(most/,
  /^(?:PHP )?Warning: .* on line \d+$/,
  /^(?:database )?(?:connection|query|request) failed\b/i,
  /^(?:\w+\W{1,3})?(?:failed to|unable to|could not|couldn't|cannot|can't|error) (?:load|fetch|connect|reach|open|read)/i,
  /\b(?:something went wrong|an? (?:\w+ )?error (?:has )?occurred|connection refused|ECONNREFUSED)\b/i,
];

/** What an application says around an error of its own, and a manual does not. */
export const APOLOGY = /\b(?:sorry|oops|whoops|try again later|contact (?:the|your|us))\b/i;

export const EXCEPTION =
  /^(?:Traceback \(most|panic: |Exception in |(?:Uncaught |(?:PHP )?Fatal error: )*[\w.$\\]*(?:Error|Exception)(?::| \(|$))/;
export const FRAME =
  /^(?:at \S.*:(?:line )?\d+\)?$|at \w+\.\S+\(.*\)$|File ".+", line \d+|#\d+ \S|(?:from )?\S+\.(?:go|rb):\d+|\S+\(\w+\.java:\d+\)$)/;
export const PHP_FATAL = /((?:PHP )?(?:Fatal|Parse) error: .*)/;
export const PHP_PLACE = /\bin \S.* on line \d+$/;

export function matchesAny(shapes: RegExp[], text: string): boolean {
  const plain = text.replaceAll("’", "'");
  return shapes.some((shape) => shape.test(plain));
}
