import { actionName, type Outcome, type Repair } from "../model/action.ts";
import type { ServiceHistory } from "../model/diagnosis.ts";
import type { Attempt, Incident } from "../model/incident.ts";
import { incidentOf, type ServiceRecord, withIncident } from "../model/state.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import { releaseKey } from "./selection.ts";
import { withHostCommand } from "./service-history.ts";

const FIRST_RETRY_MS = 10 * SECOND;
export const LONGEST_RETRY_MS = 5 * MINUTE;

export interface JournalEntry {
  action: Repair;
  /** The finding that it is for. */
  key?: string;
  /** It goes on with a try that has been counted. */
  paid?: boolean;
  atMs: number;
}

/** The record before a repair is sent: what the next run needs, should this one die. */
export function beginRepair(record: ServiceRecord, { action, key, paid, atMs }: JournalEntry): ServiceRecord {
  const name = actionName(action);
  const { container } = action;
  const incident = incidentOf(record, key);
  // The outcome goes to the last try, so a start that is repeated after another remedy needs an entry.
  const goesOn = paid && incident?.attempts.at(-1)?.action === name;
  const attempts = [...(incident?.attempts ?? []), ...(goesOn ? [] : [{ action: name, atMs }])];
  const swapping = action.kind === "swap" &&
    incident && { swapOwed: undefined, replaced: replacedBy(action, incident, atMs) };
  const longestMs = "remedy" in action ? action.remedy.timeoutMs : undefined;
  return {
    ...withIncident(record, key, incident && { ...incident, ...swapping, state: "acting", attempts }),
    // An interrupted remedy may yet have worked, so it gets its grace from now.
    memory: withHostCommand(
      longestMs ? { ...record.memory, graceFromMs: atMs } : record.memory,
      action,
      atMs,
      longestMs && atMs + longestMs,
    ),
    unfinished: { action: name, atMs, run: container?.run },
    repairedRelease: container ? releaseKey(container) : record.repairedRelease,
  };
}

/** The record once the outcome is known. `before` is the history from before `beginRepair`. */
export function endRepair(
  record: ServiceRecord,
  { action, key, atMs }: JournalEntry,
  before: ServiceHistory,
  outcome: Outcome,
  nowMs: number,
): ServiceRecord {
  const incident = incidentOf(record, key);
  const isDone = outcome.outcome === "done";
  const graceFromMs = "remedy" in action && isDone ? nowMs : before.graceFromMs;
  const memory = { ...record.memory, graceFromMs, ...(isDone && { failingSinceMs: undefined }) };
  return {
    ...withIncident(record, key, incident && withOutcome(incident, action, outcome, nowMs)),
    memory: withHostCommand(memory, action, atMs, nowMs),
    // A swap has a journal of its own.
    unfinished: outcome.uncertain && action.kind !== "swap" ? record.unfinished : undefined,
    counts: counted(record.counts, actionName(action), outcome.uncertain ? "unknown" : outcome.outcome),
  };
}

/** The action that plausibly cured an incident: it was done, and no look has found the service failing since. */
export function cureOf({ state, fault, attempts, countFrom }: Incident): string | undefined {
  const last = attempts.slice(countFrom).at(-1);
  return state === "verifying" && fault !== "unwanted" && last?.outcome === "done" ? last.action : undefined;
}

function withOutcome(incident: Incident, action: Repair, outcome: Outcome, nowMs: number): Incident {
  const last = incident.attempts.at(-1);
  const result = outcome.uncertain ? undefined : outcome.outcome === "done" ? "done" : "failed";
  // One replica's failure fails the whole try.
  const stands = last?.outcome === "failed" && !incident.retry;
  const attempts: Attempt[] =
    last && !stands
      ? incident.attempts.with(-1, { ...last, outcome: result, detail: outcome.detail })
      : incident.attempts;
  const count = incident.retry?.count ?? 0;
  const again = { count: count + 1, atMs: nowMs + Math.min(FIRST_RETRY_MS * 2 ** count, LONGEST_RETRY_MS) };
  const retry = action.kind !== "start" ? incident.retry : outcome.refused ? again : undefined;
  return { ...incident, state: "verifying", attempts, retry };
}

function replacedBy(
  { container, swap }: Extract<Repair, { kind: "swap" }>,
  { reason }: Incident,
  atMs: number,
): Incident["replaced"] {
  const { imageId, createdAtMs = 0 } = container ?? {};
  return {
    reason,
    imageId,
    createdAtMs,
    atMs,
    sameImage: imageId === swap.imageId,
    sameRelease: swap.sameRelease === true,
    knownGoodAtMs: swap.knownGoodAtMs,
    askedBy: swap.askedBy,
  };
}

function counted(counts: ServiceRecord["counts"], action: string, outcome: string): ServiceRecord["counts"] {
  const { incidents = 0, escalations = 0, repairs = [] } = counts ?? {};
  const known = repairs.find((each) => each.action === action && each.outcome === outcome);
  const others = repairs.filter((each) => each !== known);
  return {
    incidents,
    escalations,
    repairs: [...others, { action, outcome, count: (known?.count ?? 0) + 1 }],
  };
}
