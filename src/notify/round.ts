// One turn of one channel: what is sent in which order, and what becomes of each message. It writes no state.
import type { Message } from "../model/message.ts";
import type { DeliveryFailures, OutboxEntry } from "../model/state.ts";
import { MINUTE } from "../model/time.ts";
import type { Delivery } from "./channels/channel.ts";
import { type Group, subjectOf } from "./grouping.ts";

export interface Try {
  group: Group;
  delivery: Delivery;
}

/** After this many failures the fault may be the message's own, so others may pass it. */
const TRIES_IN_FRONT = 3;
/** After this long a rejected message no longer holds up even those of its own service. */
const LONGEST_HOLD_MS = 15 * MINUTE;
/** The receiver has then taken other messages in this many rounds, and never this one. */
const MOST_OVERTAKEN = 3;
/** Each repeat of a partial delivery reaches the working targets again, so there are only these. */
const REPEATS_AFTER_MS = [MINUTE, 5 * MINUTE];

/** A partial delivery stands aside until its repeat is due. */
export function isResting({ failures }: OutboxEntry, key: string, nowMs: number): boolean {
  const { repeatAtMs = 0 } = failures?.[key] ?? {};
  return nowMs < repeatAtMs && repeatAtMs - nowMs <= Math.max(...REPEATS_AFTER_MS);
}

export class Round {
  readonly tries: Try[] = [];
  private readonly failed: Try[] = [];

  constructor(
    private readonly key: string,
    private readonly queue: Group[],
  ) {}

  /** The oldest group. After a failure, one other is tried where the failed message may be at fault. */
  next(nowMs: number): Group | undefined {
    if (this.failed.length === 0) return this.queue.shift();
    const last = this.tries.at(-1);
    const free = this.freeGroups(nowMs);
    if (last && last === this.failed.at(-1)) {
      if (this.tries.at(-2) === this.failed.at(-2) && this.failed.length > 1) return undefined;
      if (!this.mayBeAtFault(last, nowMs)) return undefined;
      free.sort((a, b) => (this.failuresOf(a)?.tries ?? 0) - (this.failuresOf(b)?.tries ?? 0));
    }
    return free[0] && this.queue.splice(this.queue.indexOf(free[0]), 1)[0];
  }

  note(attempt: Try): void {
    this.tries.push(attempt);
    if (attempt.delivery.kind === "failed") this.failed.push(attempt);
  }

  /** Whether the channel should be left alone for a while. */
  get hasFailed(): boolean {
    return this.failed.length > 0;
  }

  /** Marks the channel's backlog with the outcomes. Gives the messages that are given up, each with its reason. */
  settle(backlog: OutboxEntry[], nowMs: number): { message: Message; reason: string }[] {
    const { key, tries } = this;
    const outcomes = new Map(
      tries.flatMap(({ group, delivery }, at) => group.map(({ message }) => [message.id, { delivery, at }])),
    );
    const lastTaken = tries.findLastIndex(({ delivery }) => delivery.kind === "delivered");
    const givenUp: { message: Message; reason: string }[] = [];
    const movedOn = new Set<string>();
    for (const entry of backlog.toReversed()) {
      const { message } = entry;
      const { delivery, at = 0 } = outcomes.get(message.id) ?? {};
      const reason =
        delivery && delivery.kind !== "delivered" && noteFailure(entry, key, delivery, at < lastTaken, nowMs);
      // Sent after its all-clear, an escalation would open the alert again.
      const isOutdated =
        delivery?.kind !== "delivered" &&
        movedOn.has(entry.failures?.[key]?.repeats ? subjectOf(message) : message.incident);
      if (reason || isOutdated)
        givenUp.push({ message, reason: reason || "a later message has replaced it" });
      if (reason || isOutdated || delivery?.kind === "delivered") entry.settled.push(key);
      if ((delivery?.kind === "delivered" || delivery?.kind === "partial") && message.event !== "notice")
        movedOn.add(message.incident).add(subjectOf(message));
    }
    return givenUp.reverse();
  }

  private failuresOf([{ failures }]: Group): DeliveryFailures | undefined {
    return failures?.[this.key];
  }

  private isOverdue(group: Group, nowMs: number): boolean {
    return nowMs - (this.failuresOf(group)?.sinceMs ?? nowMs) >= LONGEST_HOLD_MS;
  }

  private mayBeAtFault({ group, delivery }: Try, nowMs: number): boolean {
    if (delivery.kind !== "failed" || delivery.retryAfterMs) return false;
    const tries = (this.failuresOf(group)?.tries ?? 0) + 1;
    return tries >= TRIES_IN_FRONT && (delivery.rejected === true || this.isOverdue(group, nowMs));
  }

  /** Those that have no earlier message of their subjects before them. */
  private freeGroups(nowMs: number): Group[] {
    const holding = this.failed.filter(
      ({ group, delivery }) => !("rejected" in delivery && delivery.rejected && this.isOverdue(group, nowMs)),
    );
    const subjectsOf = (group: Group): string[] => group.map(({ message }) => subjectOf(message));
    const held = new Set(holding.flatMap(({ group }) => subjectsOf(group)));
    return this.queue.filter((group) => {
      const subjects = subjectsOf(group);
      const isFree = !subjects.some((subject) => held.has(subject));
      for (const subject of subjects) held.add(subject);
      return isFree;
    });
  }
}

/** Gives the reason if that was the message's last try. */
function noteFailure(
  entry: OutboxEntry,
  key: string,
  { kind, reason }: Exclude<Delivery, { kind: "delivered" }>,
  wasOvertaken: boolean,
  nowMs: number,
): string | undefined {
  if (kind === "refused") return reason;
  const before = entry.failures?.[key] ?? { tries: 0, sinceMs: nowMs, overtaken: 0 };
  const now = { ...before, tries: before.tries + 1 };
  entry.failures = { ...entry.failures, [key]: now };
  if (kind === "partial") {
    const waitMs = REPEATS_AFTER_MS[now.repeats ?? 0];
    Object.assign(now, { repeats: (now.repeats ?? 0) + 1, repeatAtMs: nowMs + (waitMs ?? 0) });
    return waitMs === undefined ? reason : undefined;
  }
  if (wasOvertaken) now.overtaken++;
  return now.overtaken >= MOST_OVERTAKEN && nowMs - now.sinceMs >= LONGEST_HOLD_MS ? reason : undefined;
}
