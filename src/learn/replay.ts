import { amend, openIncident, type Update } from "../incident/life-cycle.ts";
import { planRepair } from "../incident/plan.ts";
import type { Container } from "../model/container.ts";
import type { Failing, Fault } from "../model/diagnosis.ts";
import type { Policy, Service } from "../model/policy.ts";
import type { Lesson, Rule } from "../model/rule.ts";
import { BLANK_RECORD, emptyState } from "../model/state.ts";

interface Replayed {
  actions: string[];
  cured: boolean;
}

/**
 * Puts a recorded incident through the real planner, on a state of its own and with no engine. Only
 * the remedy that cured it then cures it now, on the try that did: what was never tried is taken to fail.
 */
export function replayLesson(
  lesson: Lesson,
  service: Service,
  policy: Policy,
  rule: Rule | undefined,
  nowMs: number,
): Replayed {
  const { symptom, reason, tried, curedBy } = lesson;
  const watch =
    symptom === "memory" ? service.memory : service.signals.find(({ name }) => symptom === `signal ${name}`);
  const target = { id: "replay", name: service.name, labels: {} } as Container;
  const failing: Failing = watch
    ? {
        kind: "failing",
        fault: "degraded",
        reason,
        targets: [target],
        finding: { key: symptom, try: watch.try },
      }
    : { kind: "failing", fault: symptom as Fault, reason, targets: [target] };
  const state = emptyState();
  const blank: Update = {
    service: service.name,
    key: failing.finding?.key,
    nowMs,
    record: BLANK_RECORD,
    audit: [],
    messages: [],
  };
  const opened = openIncident(blank, failing);
  const countOf = (actions: string[]): number => actions.filter((action) => action === curedBy).length;
  const actions: string[] = [];
  for (;;) {
    const { record } = amend(opened, { attempts: actions.map((action) => ({ action, atMs: nowMs })) });
    const plan = planRepair({ record, service, failing, policy, state, ownIds: [], nowMs, rule });
    if (plan.kind !== "repair") return { actions, cured: false };
    actions.push(plan.name);
    if (plan.name === curedBy && countOf(actions) >= countOf(tried)) return { actions, cured: true };
  }
}
