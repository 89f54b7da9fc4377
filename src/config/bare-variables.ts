import type { Path } from "./reading.ts";

// A reference in braces, which is passed over, or a `$NAME` that is not in the middle of a word.
const REFERENCE = /\$?\$\{[^{}]*\}|(?<![A-Za-z0-9$])(\$?)\$([A-Za-z_]\w*)(?![\w$=])/g;
const SENT_KEYS: PropertyKey[] = ["url", "path", "send"];

/**
 * Rewrites `$NAME` as `${NAME}` in what a request sends. No shell reads that later, and a `Bearer $TOKEN` sent as
 * typed would make a sound service fail its check. `$$NAME` stands for `$NAME` itself, as in Compose.
 */
export function withBraces(typed: string, path: Path, env: NodeJS.ProcessEnv): string {
  const isHeader = path.at(-2) === "headers";
  if (!isHeader && !SENT_KEYS.includes(path.at(-1) ?? "")) return typed;
  return typed.replace(REFERENCE, (match: string, escaped?: string, name?: string) => {
    if (name === undefined) return match;
    if (escaped) return `$${name}`;
    // URLs have words of their own with a dollar sign, such as OData's `/$metadata`.
    const isVariable = isHeader || name === name.toUpperCase() || Object.hasOwn(env, name);
    return isVariable ? `\${${name}}` : match;
  });
}
