import * as z from "zod/mini";
import { type LogsCheck, PROTOCOLS } from "../../model/check.ts";
import { command, count, duration, optional, parsed, required, text } from "./fields.ts";
import { port } from "./http.ts";

const timeout = optional(duration(1), "The deadline of one probe. Default: 5s.");

export const tcpCheck = z.strictObject({
  port: required(port, "The port inside the container."),
  speaks: optional(z.enum(PROTOCOLS), "The protocol in which it must answer. No password is needed."),
  send: optional(text, "Text to send once connected."),
  expect: optional(text, "Text that the answer must contain."),
  timeout,
});

export const execCheck = z.strictObject({
  command: required(command("command"), "A program and its arguments, run in the container. 0 passes."),
  timeout,
});

/** As a pattern, `[error]` matches any line with an e, an r or an o. */
const LEVEL_IN_BRACKETS = /(?<!\\)\[(err(or)?|warn(ing)?|fatal|crit(ical)?|emerg|alert|panic|severe)\]/i;

function parsePattern(typed: string): LogsCheck["matches"] | undefined {
  const source = typed.replace(/^\(\?i\)/, "");
  const flags = source === typed ? "" : "i";
  try {
    return LEVEL_IN_BRACKETS.test(source) || new RegExp(source).test("") ? undefined : { source, flags };
  } catch {
    return undefined;
  }
}

const pattern = parsed(
  parsePattern,
  "a regular expression that does not match nearly every line",
  "Write it like `pool exhausted|deadlock`. For a bracket itself, write `'\\[error\\]'` in single quotes.",
);

export const logsCheck = z.strictObject({
  matches: required(pattern, "A regular expression for one line. Start it with (?i) to ignore case."),
  times: optional(count(1, 1000), "How many lines must match for the check to fail. Default: 1."),
  within: optional(duration(1), "How long a line counts. Default: 1m."),
});
