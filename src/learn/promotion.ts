import { allowlistRefusal } from "../incident/allowlist.ts";
import { projectService } from "../incident/projects.ts";
import { describeRule, FAILURES_TO_SUSPEND, isSuspended } from "../incident/rules.ts";
import type { Policy } from "../model/policy.ts";
import type { Candidate, Rule, RuleEntry, RuleStanding, RuleState } from "../model/rule.ts";
import type { State } from "../model/state.ts";
import { DAY, formatSpan } from "../model/time.ts";
import type { RuleOnFile } from "./rulebook.ts";

export const READY_SCORE = 4;
export const READY_INCIDENTS = 3;
const UNUSED_MS = 90 * DAY;

/** Every candidate and every rule on file, each with its score and its state. */
export function entriesOf(
  candidates: Candidate[],
  files: RuleOnFile[],
  policy: Policy,
  state: State,
  nowMs: number,
): RuleEntry[] {
  const filed = oneForEachId(files);
  const unlearned = filed
    .filter(({ rule }) => !candidates.some(({ id }) => id === rule.id))
    .map(
      ({ rule: { id, when, effect } }): Candidate => ({
        id,
        when,
        effect,
        merit: 1,
        incidents: [],
        failures: 0,
        lastSeenAtMs: 0,
        notes: [],
      }),
    );
  return [...candidates, ...unlearned].map(({ merit, ...candidate }) => {
    const standing = state.rules[candidate.id] ?? {};
    const onFile = filed.find(({ rule }) => rule.id === candidate.id);
    const { when, effect } = onFile && !onFile.problem ? onFile.rule : candidate;
    const score = Math.max(1, Math.min(5, Math.min(merit, 5) + (standing.feedback ?? 0)));
    const facts = {
      ...candidate,
      when,
      effect,
      score,
      runs: candidate.incidents.length,
      version: onFile?.rule.version,
    };
    const stale = staleness(facts, onFile !== undefined, policy, state, nowMs);
    return {
      ...facts,
      summary: describeRule(facts, candidate.line),
      ...stateOf(facts, standing, onFile, stale),
    };
  });
}

/** A copy of a rule's file has the same id. The one that is followed speaks for it. */
function oneForEachId(files: RuleOnFile[]): { rule: Rule; problem?: string }[] {
  const byId = new Map<string, { rule: Rule; problem?: string }>();
  for (const { rule, problem } of files)
    if (rule && (!problem || !byId.has(rule.id))) byId.set(rule.id, { rule, problem });
  return [...byId.values()];
}

export function isReady({ score, runs }: Pick<RuleEntry, "score" | "runs">): boolean {
  return score >= READY_SCORE && runs >= READY_INCIDENTS;
}

function stateOf(
  facts: Pick<RuleEntry, "score" | "runs">,
  standing: RuleStanding,
  onFile: { rule: Rule; problem?: string } | undefined,
  stale: string | undefined,
): { state: RuleState; remark?: string } {
  if ((onFile?.rule.version ?? 0) <= (standing.revokedThrough ?? -1)) return { state: "revoked" };
  if (onFile?.problem) return { state: "ignored", remark: onFile.problem };
  if (onFile && isSuspended(standing))
    return { state: "suspended", remark: `it failed ${FAILURES_TO_SUSPEND} times running` };
  if (!onFile && standing.rejected) return { state: "rejected" };
  if (stale) return { state: "review", remark: stale };
  return { state: onFile ? "active" : isReady(facts) ? "ready" : "candidate" };
}

function staleness(
  facts: Omit<RuleEntry, "state" | "summary">,
  isRule: boolean,
  policy: Policy,
  state: State,
  nowMs: number,
): string | undefined {
  const { when, effect, lastSeenAtMs, score, runs, failures } = facts;
  const service =
    policy.services.find(({ name }) => name === when.service) ?? projectService(policy, when.service);
  if (!service && !(policy.labelled && state.services.get(when.service)?.last))
    return `${when.service} is no longer watched`;
  const refusal = service && effect.first && allowlistRefusal(service, effect.first, nowMs);
  if (refusal) return refusal;
  if (lastSeenAtMs > 0 && nowMs - lastSeenAtMs > UNUSED_MS)
    return `it has not been needed for ${formatSpan(nowMs - lastSeenAtMs)}`;
  const hasFaded = failures > 0 && score <= 2 && (isRule || runs >= READY_INCIDENTS);
  return hasFaded ? "it no longer works as it did" : undefined;
}
