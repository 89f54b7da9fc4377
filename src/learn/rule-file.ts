import { parse, stringify } from "yaml";
import * as z from "zod/mini";
import { describeRule } from "../incident/rules.ts";
import type { Rule } from "../model/rule.ts";
import { oneLine } from "../model/text.ts";

const word = z.string().check(z.regex(/^[\w./ -]{1,200}$/));

const ruleFile = z.strictObject({
  format: z.literal(1),
  id: z.string().check(z.regex(/^[\w-]{1,100}$/)),
  version: z.int().check(z.minimum(1)),
  when: z.strictObject({ service: word, symptom: word, log: z.optional(word) }),
  do: z.strictObject({
    first: z.optional(word),
    skip: z.optional(z.array(word)),
    escalate_after: z.optional(z.int().check(z.minimum(0))),
  }),
  approved: z.optional(z.unknown()),
});

interface Approval {
  by: string;
  at: string;
  score: number;
  incidents: string[];
}

export function formatRule(rule: Rule, line: string | undefined, approved: Approval): string {
  const { id, version, when, effect } = rule;
  const body = {
    format: 1,
    id,
    version,
    when,
    do: { first: effect.first, skip: effect.skip, escalate_after: effect.escalateAfter },
    approved,
  };
  return `# A heal rule: ${oneLine(describeRule(rule, line), 400)}.\n# It is signed. After any edit, heal ignores it.\n${stringify(body)}`;
}

export function parseRule(
  text: string,
): { rule: Rule; problem?: undefined } | { rule?: undefined; problem: string } {
  let document: unknown;
  try {
    document = parse(text);
  } catch {
    return { problem: "it is not valid YAML" };
  }
  const { data, error } = ruleFile.safeParse(document, { reportInput: true });
  if (!data) return { problem: oneLine(error.issues.map(problemOf).join("; ")) };
  const { id, version, when } = data;
  const { first, skip, escalate_after: escalateAfter } = data.do;
  return { rule: { id, version, when, effect: { first, skip, escalateAfter } } };
}

function problemOf(issue: z.core.$ZodIssue): string {
  if (issue.code === "unrecognized_keys")
    return `\`${[...issue.path, issue.keys[0]].join(".")}\` is not a key of a rule`;
  if (issue.path.length === 0) return "it is not a rule";
  // An error's name is hexadecimal, and YAML reads some of those as numbers.
  const isUnquoted =
    issue.code === "invalid_type" && issue.expected === "string" && typeof issue.input === "number";
  return `\`${issue.path.join(".")}\` ${isUnquoted ? "must be in quotes" : "is missing or wrong"}`;
}
