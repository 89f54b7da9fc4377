import { unescape as percentDecode } from "node:querystring";
import { stripVTControlCharacters } from "node:util";
import type { Secret } from "./policy.ts";

/** Makes foreign text (a log line, a command's output, an error) safe to store and show. */
export type Scrub = (text: string) => string;

const MASK = "[secret]";
const SECRET_WORD = "pass(?:word|wd|phrase)?|pwd|secret|token|api[_-]?key|private[_-]?key|access[_-]?key";
const SECRET_VARIABLE = new RegExp(`${SECRET_WORD}|credential|auth|salt|dsn|webhook|(^|_)key($|_)`, "i");
const SECRET_VALUE = `\\\\?"[^"\\n]{1,500}"|'[^'\\n]{1,500}'|[^\\s"'&,;]{4,4000}`;
const SHORTEST_SECRET = 4;

// Every repetition is bounded, so that a huge line cannot stall a pass.
const SECRET_SHAPES: [RegExp, string][] = [
  [/(:\/\/[^\s/:@]{0,200}:)[^\s/]{1,200}@/g, `$1${MASK}@`],
  [/\b(Bearer|Basic) [\w.~+/=-]{12,4000}/g, `$1 ${MASK}`],
  [
    new RegExp(
      `((?:${SECRET_WORD})(?:[_-]?key|[_-]base){0,2}\\\\?["']?(?: ?= ?|: ?)|--(?:${SECRET_WORD}) )(?:${SECRET_VALUE})`,
      "gi",
    ),
    `$1${MASK}`,
  ],
  [/\beyJ[\w-]{8,2000}\.[\w-]{8,4000}\.[\w-]{8,2000}/g, MASK],
  [/\b(?:AKIA[0-9A-Z]{16}|(?:gh[pousr]_|glpat-|xox[abps]-|sk[-_]|rk_)[\w-]{16,200})/g, MASK],
];

export function scrubberOf(secrets: Secret[]): Scrub {
  const longestFirst = secrets.toSorted((a, b) => b.value.length - a.value.length);
  return (text) => {
    const known = longestFirst.reduce(
      (rest, { value, mask }) => rest.replaceAll(value, () => mask),
      stripVTControlCharacters(text),
    );
    return SECRET_SHAPES.reduce((rest, [shape, mask]) => rest.replace(shape, mask), known);
  };
}

/** Also scrubs the container's own secret variables. */
export function scrubberFor({ secrets }: { secrets: Secret[] }, scrub: Scrub): Scrub {
  const scrubOwn = scrubberOf(secrets);
  return (text) => scrub(scrubOwn(text));
}

/** The secret values among a container's `NAME=value` variables. */
export function secretsInEnvironment(variables: string[]): Secret[] {
  return variables.flatMap((variable) => {
    const [, name = "", value = ""] = /^([^=]*)=(.*)$/s.exec(variable) ?? [];
    const isSecret = SECRET_VARIABLE.test(name) && !/^(true|false|none|null)$/i.test(value);
    const values = isSecret ? value.split("\n") : [/:\/\/[^/:@]*:([^/]+)@/.exec(value)?.[1] ?? ""];
    return values
      .filter((each) => each.length >= SHORTEST_SECRET)
      .map((each) => ({ value: each, mask: MASK }));
  });
}

/** undici silently drops the `user:password@` of a URL, so it has to go as a header. */
export function basicAuthorization(username: string, password: string): { authorization?: string } {
  if (!username && !password) return {};
  return {
    authorization: `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}`,
  };
}
