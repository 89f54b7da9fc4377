import { fingerprint } from "../model/fingerprint.ts";
import type { Candidate, Lesson, RuleContext, RuleEffect } from "../model/rule.ts";

/** Only this many of a context's latest incidents count, so that the score follows how things are now. */
const RECENT = 10;
const FAILURE_WEIGHT = 2;

/** One candidate for each thing that the incidents teach, however often they teach it. */
export function candidatesFrom(lessons: Lesson[]): Candidate[] {
  const proposals = new Map<string, Pick<Candidate, "when" | "effect">>();
  for (const lesson of lessons) {
    const effect = proposalOf(lesson);
    const when: RuleContext = { service: lesson.service, symptom: lesson.symptom, log: lesson.evidence?.log };
    if (effect) proposals.set(idOf(when, effect), { when, effect });
  }
  return [...proposals].map(([id, { when, effect }]) =>
    weigh(
      id,
      when,
      effect,
      lessons.filter((lesson) => concerns(when, lesson)),
    ),
  );
}

export function concerns({ service, symptom, log }: RuleContext, lesson: Lesson): boolean {
  return lesson.service === service && lesson.symptom === symptom && (!log || lesson.evidence?.log === log);
}

/** A first-try cure teaches nothing. Nor does a recovery that nobody can account for. */
function proposalOf({ tried, curedBy, note }: Lesson): RuleEffect | undefined {
  if (tried.length < 2) return undefined;
  if (curedBy) return { first: curedBy };
  return note ? { escalateAfter: 1 } : undefined;
}

function idOf(when: RuleContext, effect: RuleEffect): string {
  const words = `${when.service}-${effect.first ?? "escalate"}`
    .replace(/[^\w-]+/g, "-")
    .replace(/^-+/, "")
    .slice(0, 50);
  return `${words}-${fingerprint(JSON.stringify([when, effect]), 6)}`;
}

/** +1 confirms the rule, -1 shows that it was not needed, and less than that shows it failing. */
function weightOf({ first }: RuleEffect, { tried, curedBy, note }: Lesson): number {
  if (!first) return curedBy ? (tried.length > 1 ? -FAILURE_WEIGHT : -1) : Number(!!note && tried.length > 0);
  if (curedBy === first) return 1;
  if (tried.includes(first)) return -FAILURE_WEIGHT;
  return curedBy ? -1 : 0;
}

function weigh(id: string, when: RuleContext, effect: RuleEffect, lessons: Lesson[]): Candidate {
  const weighed = lessons
    .map((lesson) => ({ lesson, weight: weightOf(effect, lesson) }))
    .filter(({ weight }) => weight !== 0);
  const confirming = weighed.filter(({ weight }) => weight > 0).map(({ lesson }) => lesson);
  return {
    id,
    when,
    effect,
    line: when.log && lessons.at(-1)?.evidence?.line,
    merit: weighed.slice(-RECENT).reduce((sum, { weight }) => sum + weight, 1),
    incidents: confirming.map(({ incident }) => incident),
    failures: weighed.filter(({ weight }) => weight < -1).length,
    lastSeenAtMs: confirming.at(-1)?.closedAtMs ?? 0,
    notes: [...new Set(lessons.flatMap(({ note }) => note ?? []))].slice(-5),
  };
}
