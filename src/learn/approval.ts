import { allowlistRefusal } from "../incident/allowlist.ts";
import { conflicts } from "../incident/rules.ts";
import type { Policy, Service } from "../model/policy.ts";
import type { Lesson, Rule, RuleEntry } from "../model/rule.ts";
import { counted, listed } from "../model/text.ts";
import { candidatesFrom, concerns } from "./capture.ts";
import { READY_INCIDENTS } from "./promotion.ts";
import { replayLesson } from "./replay.ts";

export interface Step {
  step: "provenance" | "conflicts" | "replay" | "confirmation";
  passed: boolean;
  detail: string;
}

function step(name: Step["step"], problem: string | undefined, otherwise: string): Step {
  return { step: name, passed: !problem, detail: problem ?? otherwise };
}

/** The stored candidate is not believed: the audit log must verify, and teach the very same rule. */
export function provenance(entry: RuleEntry, auditProblem: string | undefined, lessons: Lesson[]): Step {
  if (auditProblem) return step("provenance", `the audit log does not verify: ${auditProblem}`, "");
  const taught = candidatesFrom(lessons).find(({ id }) => id === entry.id);
  const same =
    taught && JSON.stringify([taught.when, taught.effect]) === JSON.stringify([entry.when, entry.effect]);
  const found = same ? taught.incidents : [];
  const problem =
    found.length < READY_INCIDENTS
      ? `the audit log holds only ${found.length} of the ${READY_INCIDENTS} incidents that it needs`
      : undefined;
  return step(
    "provenance",
    problem,
    `the audit log verifies, and holds its ${counted(found.length, "incident")}: ${listed(found, 5)}`,
  );
}

export function conflictScan(rule: Rule, service: Service | undefined, active: Rule[], nowMs: number): Step {
  const others = active.filter(({ id }) => id !== rule.id);
  const rival = others.find((other) => conflicts(rule, other));
  const forbidden = service
    ? rule.effect.first && allowlistRefusal(service, rule.effect.first, nowMs)
    : `${rule.when.service} is not watched`;
  const problem = forbidden || (rival && `it conflicts with the rule ${rival.id}; revoke that one first`);
  return step(
    "conflicts",
    problem,
    `none with the policy, nor with the ${counted(others.length, "other rule")}`,
  );
}

export function replay(rule: Rule, service: Service, policy: Policy, lessons: Lesson[], nowMs: number): Step {
  const own = lessons.filter((lesson) => concerns(rule.when, lesson));
  const tally = (followed: Rule | undefined): Tally => {
    const runs = own.map((lesson) => replayLesson(lesson, service, policy, followed, nowMs));
    return {
      actions: runs.flatMap(({ actions }) => actions).length,
      cures: runs.filter(({ cured }) => cured).length,
    };
  };
  const [without, withRule] = [tally(undefined), tally(rule)];
  const show = ({ actions, cures }: Tally): string => `${counted(actions, "action")}, ${cures} cured`;
  const detail = `${counted(own.length, "recorded incident")}: without the rule ${show(without)}; with it ${show(withRule)}`;
  const isWorse = withRule.cures < without.cures || withRule.actions > without.actions;
  return step("replay", isWorse ? `${detail}, which is worse` : undefined, detail);
}

interface Tally {
  actions: number;
  cures: number;
}
