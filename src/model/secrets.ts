import { unescape as percentDecode } from "node:querystring";
import { stripVTControlCharacters } from "node:util";
import type { Secret } from "./policy.ts";
import { type Finding, KnownSecrets } from "./secrets/known.ts";
import { findShapes } from "./secrets/shapes.ts";
import { publicNamesIn, valuesInCommand, valuesInVariables } from "./secrets/values.ts";
import { isWordLike } from "./secrets/words.ts";

/** Makes foreign text (a log line, a command's output, an error) safe to store and show. */
export interface Scrub {
  (text: string): string;
  /** Masks a container's secrets from now on in every text, since a proxy or a page may repeat them. */
  learn?(secrets: Secret[]): void;
}

export const MASK = "[secret]";
/** Bounds a daemon's memory where containers with fresh tokens come and go. */
const MOST_LEARNT = 10_000;

export function scrubberOf(secrets: Secret[]): Scrub {
  const known = new KnownSecrets(secrets);
  let [older, learnt] = [new KnownSecrets(), new KnownSecrets()];
  const scrub: Scrub = (foreign) => {
    const text = stripVTControlCharacters(foreign);
    const byShape = findShapes(text).map((span) => ({ ...span, mask: MASK }));
    return masked(text, [known.find(text), learnt.find(text), older.find(text), byShape].flat());
  };
  scrub.learn = (more) => {
    if (learnt.size > MOST_LEARNT) [older, learnt] = [learnt, new KnownSecrets()];
    // One container's password `worker` must not garble what is said of all the others.
    for (const secret of more) if (!isWordLike(secret.value)) learnt.add(secret);
  };
  return scrub;
}

/** Also scrubs the container's own secrets. */
export function scrubberFor({ secrets }: { secrets: Secret[] }, scrub: Scrub): Scrub {
  const scrubOwn = scrubberOf(secrets);
  return (text) => scrub(scrubOwn(text));
}

/** The secrets in a program's `NAME=value` variables and command lines. `names` are what it is publicly called. */
export function secretsOfProgram(
  variables: string[],
  commands: string[][] = [],
  names: string[] = [],
): Secret[] {
  const open = new Set([...names, ...publicNamesIn(variables).filter(isWordLike)]);
  const values = new Set([...valuesInVariables(variables), ...commands.flatMap(valuesInCommand)]);
  return [...values].filter((value) => !open.has(value)).map((value) => ({ value, mask: MASK }));
}

/** Findings that overlap get one mask, so that no end of either is left. */
function masked(text: string, findings: Finding[]): string {
  let result = "";
  let at = 0;
  for (const { start, end, mask } of findings.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (start >= at) result += text.slice(at, start) + mask;
    at = Math.max(at, end);
  }
  return result + text.slice(at);
}

/** undici silently drops the `user:password@` of a URL, so it has to go as a header. */
export function basicAuthorization(username: string, password: string): { authorization?: string } {
  if (!username && !password) return {};
  return {
    authorization: `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString("base64")}`,
  };
}
