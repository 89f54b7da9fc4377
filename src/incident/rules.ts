import type { Failing } from "../model/diagnosis.ts";
import type { Rule, RuleContext, RuleEffect, RuleStanding } from "../model/rule.ts";
import { counted, listed } from "../model/text.ts";

export const FAILURES_TO_SUSPEND = 2;

/** A rule's file keeps the fault's name, which people sign. `http` stands for every check of heal's own. */
const SYMPTOMS: Record<string, string> = {
  down: "is down",
  missing: "has no container",
  "crash-loop": "keeps crashing",
  unhealthy: "fails Docker's healthcheck",
  http: "fails one of its checks",
  page: "fails a page check",
  "network-cut": "has lost its network",
  upstream: "cannot reach a service behind it",
  memory: "runs short of memory",
};

export function symptomOf({ fault, finding }: Pick<Failing, "fault" | "finding">): string {
  return finding?.key ?? fault;
}

export function isSuspended({ failures = 0 }: RuleStanding = {}): boolean {
  return failures >= FAILURES_TO_SUSPEND;
}

/** The one rule for a failure whose log shows these shapes. Where two that differ both fit, neither is followed. */
export function ruleFor(rules: Rule[], service: string, symptom: string, shapes: string[]): Rule | undefined {
  const fitting = rules.filter(
    ({ when }) =>
      when.service === service && when.symptom === symptom && (!when.log || shapes.includes(when.log)),
  );
  return fitting.some((rule) => fitting.some((other) => differ(rule.effect, other.effect)))
    ? undefined
    : fitting[0];
}

/** Two rules conflict when they are for the same failure and ask for different things. */
export function conflicts(a: Pick<Rule, "when" | "effect">, b: Pick<Rule, "when" | "effect">): boolean {
  return overlap(a.when, b.when) && differ(a.effect, b.effect);
}

export function overlap(a: RuleContext, b: RuleContext): boolean {
  return a.service === b.service && a.symptom === b.symptom && (!a.log || !b.log || a.log === b.log);
}

function differ(a: RuleEffect, b: RuleEffect): boolean {
  return (
    a.first !== b.first ||
    a.escalateAfter !== b.escalateAfter ||
    String(a.skip?.toSorted()) !== String(b.skip?.toSorted())
  );
}

/**
 * The rungs in the rule's order. It picks from those given, so it cannot add one. Nothing, where
 * the remedy that the rule is about is not among them: the rule then changes nothing at all.
 */
export function reorder<Rung extends { name: string }>(
  rungs: Rung[],
  { first, skip = [] }: RuleEffect,
): Rung[] | undefined {
  if (first && !rungs.some(({ name }) => name === first)) return undefined;
  return rungs
    .filter(({ name }) => !skip.includes(name))
    .sort((a, b) => Number(b.name === first) - Number(a.name === first));
}

export function describeRule({ when, effect }: Pick<Rule, "when" | "effect">, line?: string): string {
  const steps = [
    effect.first && `try ${effect.first} first`,
    effect.skip?.length && `skip ${listed(effect.skip)}`,
    effect.escalateAfter !== undefined &&
      `tell a person after ${counted(effect.escalateAfter, "try", "tries")}`,
  ].filter((step) => typeof step === "string");
  const log = when.log ? ` and its log shows ${line ? `"${line}"` : `the error ${when.log}`}` : "";
  const symptom = SYMPTOMS[when.symptom] ?? `shows "${when.symptom}"`;
  return `when ${when.service} ${symptom}${log}, ${listed(steps)}`;
}
