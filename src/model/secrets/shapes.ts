// Secrets that text gives away by its form. Every repetition is bounded or consumed, so a huge line takes linear time.
import { isCount, isSecretLabel } from "./names.ts";
import { isRemark, isWordLike } from "./words.ts";

export interface Span {
  start: number;
  end: number;
}

const HOST_AND_PORT = String.raw`[\w.-]{1,200}:\d{2,5}\b`;
/** Between a header's name and its value, also in JSON and in a printed map or pair. */
const HEADER_GAP = String.raw`\\?["']?(?: ?(?::|=>?)|(?<=["']),)[ \t]{0,20}\[?b?\\?["']?`;
const SCHEMES = "Bearer|Basic|Token|Negotiate|NTLM|Api-?Key|Bot|OAuth";

/** The first group is the secret. */
const SHAPES: RegExp[] = [
  // scheme://user:password@host, where the user may be a mail address, but not host:8080/@name
  /:\/\/[^\s/:"]{0,200}:(?!\d{1,5}[/,?])((?:(?!:\/\/)[^\s"]){1,200})@/dg,
  // Go's user:password@tcp(host), and user:password@host:port
  new RegExp(
    String.raw`(?<![^\s"'=(])[\w.-]{1,64}:(?!//)([^\s"]{1,200})@(?=(?:tcp[46]?|unix)?\(|/|${HOST_AND_PORT})`,
    "dg",
  ),
  // Oracle's user/password@host:port
  new RegExp(String.raw`(?<![^\s"'=:])\w{1,64}/([^\s"/@]{1,200})@(?=//|\(|${HOST_AND_PORT})`, "dg"),
  /\b(?:Bearer|Basic)(?: |%20)(?![a-z]{12,15}\b)([\w.~+/=-]{12,})/dg,
  new RegExp(String.raw`authorization${HEADER_GAP}(?:${SCHEMES}) ([^\s"'\\,;]{4,})`, "dgi"),
  new RegExp(
    String.raw`authorization${HEADER_GAP}(?:Digest|OAuth|AWS4-[\w-]{1,30}) (\w{1,30}=[^\n]+)`,
    "dgi",
  ),
  /[?&](?:key|auth|jwt|sig|signature|x-amz-signature)=([^\s"'&]{8,})/dgi,
  // Whoever knows a chat service's address can post to it.
  /(?:hooks\.slack\.com\/\w{1,20}\/\w{1,20}\/\w{1,20}\/|\/api\/webhooks\/\d{1,30}\/|\/bot\d{5,20}:)([\w-]{8,})/dg,
  /(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})/dg,
  /\b(A[KS]IA[0-9A-Z]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abps]-|sk[-_]|rk_)[\w-]{16,})/dg,
];

/** With any other scheme, or none, only the value's look tells it from `authorization: access denied`. */
const AUTHORIZATION = new RegExp(
  String.raw`authorization${HEADER_GAP}(?:[a-z][a-z-]{1,11} )?([\w.~+/=:|-]{8,})`,
  "dgi",
);
const COOKIES = new RegExp(
  String.raw`cookie${HEADER_GAP}((?:[\w.-]{1,100}=(?:"[^\s;",]{4,4000}"|[^\s;"'\\]*)(?:; ?)?){1,100})`,
  "dgi",
);
const COOKIE = /([\w.-]+)=([^;]*)/dg;
const COOKIE_ATTRIBUTE = /^(?:path|domain|expires|max-age|samesite)$/i;

/** A name and what parts it from its value. `/run/secrets/db_password: not found` names a file. */
const LABEL =
  /(?<![\w.-])([\w.-]{2,80})(?:(?:\\?["']\]?)?(?: ?=>? ?|(?<!\/[\w.-]{1,80}) ?:[ \t]{0,20})|( ))/g;
const VALUE =
  /\[secret\](?=[})\]])|\[\\?["'][^\]\n]{1,4000}\]|\\?"[^"\n]{1,4000}"|'[^'\n]{1,4000}'|(?<==)\{[^}\n]{1,500}\}|[^\s"'&,;]{4,}/y;

export function findShapes(text: string): Span[] {
  return [
    ...SHAPES.flatMap((shape) => groupSpans(text, shape)),
    ...groupSpans(text, AUTHORIZATION).filter(({ start, end }) => !isWordLike(text.slice(start, end))),
    ...cookieValues(text),
    ...labelledValues(text),
  ].filter(({ start, end }) => !isRemark(text.slice(start, end)));
}

function groupSpans(text: string, shape: RegExp): Span[] {
  // `matchAll` copies the expression first, and most texts have no match.
  if (text.search(shape) < 0) return [];
  return Array.from(text.matchAll(shape), ({ indices }) => {
    const [start = 0, end = 0] = indices?.[1] ?? [];
    return { start, end };
  });
}

function cookieValues(text: string): Span[] {
  return groupSpans(text, COOKIES).flatMap(({ start, end }) =>
    [...text.slice(start, end).matchAll(COOKIE)].flatMap(({ 1: name = "", 2: value, indices }) => {
      const [from = 0, to = 0] = indices?.[2] ?? [];
      return value && !COOKIE_ATTRIBUTE.test(name) ? [{ start: start + from, end: start + to }] : [];
    }),
  );
}

/** `password=x`, `"api_key": "x"`, `--token x` and `password "x"`. */
function labelledValues(text: string): Span[] {
  const spans: Span[] = [];
  let doneUpTo = 0;
  for (const { 0: label, 1: name = "", 2: space, index } of text.matchAll(LABEL)) {
    if (index < doneUpTo || !isSecretLabel(name)) continue;
    const start = index + label.length;
    const next = text.charAt(start);
    if (space && (name.startsWith("--") ? next === "-" : !/pass/i.test(name) || !/["']/.test(next))) continue;
    VALUE.lastIndex = start;
    const value = VALUE.exec(text)?.[0];
    if (!value || isCount(name, value)) continue;
    doneUpTo = start + value.length;
    spans.push({ start, end: doneUpTo });
  }
  return spans;
}
