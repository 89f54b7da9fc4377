import * as z from "zod/mini";
import { formatSpan } from "../../model/time.ts";
import { LONGEST_TIMER_MS, parseDuration } from "../duration.ts";

/** How to word a wrong value: "`key` must be EXPECTED.", then the cure. Neither can echo the value. */
export interface Hint {
  expected: string;
  cure: string;
}

export type Field<T> = z.ZodMiniType<T>;

export const hints = new WeakMap<z.core.$ZodType, Hint>();

export function hinted<T extends z.ZodMiniType>(schema: T, expected: string, cure: string): T {
  hints.set(schema, { expected, cure });
  return schema;
}

/** A key that may be left out. The description goes to the JSON Schema. */
export function optional<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniOptional<T> {
  return z.optional(schema).check(z.describe(description));
}

export function required<T extends z.ZodMiniType>(schema: T, description: string): z.ZodMiniNonOptional<T> {
  return z.nonoptional(schema).check(z.describe(description));
}

/** Text that `parse` turns into a value, or refuses with undefined. */
export function parsed<T>(parse: (text: string) => T | undefined, expected: string, cure: string): Field<T> {
  const transform = z.transform((input: string, payload): T => {
    const value = parse(input);
    if (value !== undefined) return value;
    payload.issues.push({ code: "custom", input });
    return z.NEVER;
  });
  return hinted(z.pipe(z.string(), transform), expected, cure) as Field<T>;
}

export function matching(pattern: RegExp, expected: string, cure: string): z.ZodMiniString<string> {
  return hinted(z.string().check(z.regex(pattern)), expected, cure);
}

export function count(min: number, max: number, cure = "Write a number in that range."): Field<number> {
  return hinted(z.int().check(z.minimum(min), z.maximum(max)), `a whole number from ${min} to ${max}`, cure);
}

export function nonEmptyList<T>(item: Field<T>, cure: string): Field<T[]> {
  return hinted(z.array(item).check(z.minLength(1)), "a list with at least one entry", cure);
}

/** In milliseconds. */
export function duration(minMs: number): Field<number> {
  return parsed(
    (typed) => {
      const ms = parseDuration(typed);
      return ms !== undefined && ms >= minMs && ms <= LONGEST_TIMER_MS ? ms : undefined;
    },
    `a duration with a unit, from ${formatSpan(minMs)} to ${formatSpan(LONGEST_TIMER_MS)}`,
    "Write it like `500ms`, `30s`, `5m` or `1h30m`; a bare number has no unit, and `M` could mean months.",
  );
}

/** As a share from 0 to 1. A bare number could mean either, so the sign is required. */
export const percentage = parsed(
  (typed) => {
    const percent = Number(/^(\d+(?:\.\d+)?) ?%$/.exec(typed)?.[1]);
    return percent <= 100 ? percent / 100 : undefined;
  },
  "a percentage from 0% to 100%",
  "Write it with its sign, like `5%`.",
);

export const text = hinted(
  z.string().check(z.minLength(1)),
  "text that is not empty",
  "Write a value, in quotes if it has `#`, `: ` or brackets, or remove the key.",
);

export const flag = hinted(z.boolean(), "true or false", "Write `true` or `false`.");

export const name = matching(
  /^[A-Za-z0-9_./][A-Za-z0-9_./-]*$/,
  "a name of letters, digits and `_ . - /` that does not start with `-`",
  "Write it like `web` or `shop/web-2`.",
);

export const apiKey = matching(/^[!-~]{4,}$/, "a key without spaces", 'Write it like `"${API_KEY}"`.');

export function folder(example: string): Field<string> {
  return matching(
    /^[^~\0][^\0]*$/,
    "a path that does not start with `~`",
    `Write it like \`${example}\`, or start it with \`\${HOME}\`.`,
  );
}

export const serviceNames = nonEmptyList(
  name,
  "Write it like `[web, db]`, or remove the key for all services.",
);

/** Not through a shell, so nothing in it needs escaping. */
export function command(key: string): Field<string[]> {
  const argument = hinted(
    z.string().check(z.refine((typed) => !typed.includes("\0"))),
    "text without a NUL character",
    "Put the argument in quotes.",
  );
  return hinted(
    z.array(argument).check(
      z.minLength(1),
      z.refine(([program]) => program !== ""),
    ),
    "a list of a program and its arguments, not a shell string",
    `Write \`${key}: [program, argument]\`, or for a shell \`${key}: [sh, -c, "your command"]\`.`,
  );
}
