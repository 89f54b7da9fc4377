import { HealError } from "../model/error.ts";
import { nearest } from "./nearest.ts";

export interface Problem {
  line: number;
  cause: string;
  cure: string;
  /** The variable that has no value, if that is the cause. */
  variable?: string;
}

const SHOWN = 5;

/** The first few problems as one error. A mistake in an anchor counts once, however often it is merged. */
export function invalidPolicy(file: string, problems: Problem[]): HealError {
  const distinct = [...new Map(problems.map((each) => [`${each.line}:${each.cause}`, each])).values()];
  const shown = distinct.sort((a, b) => a.line - b.line).slice(0, SHOWN);
  const causes = shown.map(({ line, cause }) => `${file}:${line}: ${cause}`);
  const cures = shown.map(({ line, cure }) => (shown.length > 1 ? `Line ${line}: ${cure}` : cure));
  if (distinct.length > SHOWN) causes.push("More problems follow these.");
  return new HealError("invalid-policy", causes.join("\n"), [...new Set(cures)].join("\n"));
}

/** Quotes text that looks like a name. Anything else may be a misplaced URL or token, and is withheld. */
export function quoteName(text: string): string {
  return /^[\w./-]{1,64}$/.test(text) ? `\`${text}\`` : "(not shown)";
}

export function listNames(names: readonly string[]): string {
  const shown = names.slice(0, 20).map(quoteName);
  return shown.join(", ") + (names.length > shown.length ? " and more" : "");
}

export function suggest(typed: string, known: readonly string[], otherwise?: string): string {
  const name = nearest(typed, known);
  if (name !== undefined) return `Did you mean ${quoteName(name)}?`;
  return otherwise ?? `Use one of ${listNames(known)}.`;
}
