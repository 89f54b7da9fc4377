import type { AuditHead } from "../model/audit.ts";
import type { Channel } from "../model/channel.ts";
import { messageOf } from "../model/error.ts";
import type { Log } from "../model/log.ts";
import type { Change, OutboxEntry, State, StateStore } from "../model/state.ts";
import { type Clock, HOUR, MINUTE, SECOND } from "../model/time.ts";
import { identify, liveness } from "../store/process.ts";
import type { Send } from "./channels/channel.ts";
import { messageFor } from "./group-message.ts";
import { gatheringMs, groupsOf } from "./grouping.ts";
import { type Addressees, backlogOf, keyOf, prune } from "./outbox.ts";
import { isResting, Round } from "./round.ts";

export interface SenderSetting extends Addressees {
  store: StateStore;
  clock: Clock;
  log: Log;
  send: Send;
  auditHead(): AuditHead | undefined;
}

const LEASE_MS = MINUTE;
/** A round costs two writes, however many messages it sends. After `kill -9`, the last round is sent again. */
const ROUND_MS = 10 * SECOND;
/** A slow channel's backlog must not keep a run, and so the timer's next one, waiting. */
const LONGEST_FLUSH_MS = 30 * SECOND;
const FIRST_BACK_OFF_MS = SECOND;
const LONGEST_BACK_OFF_MS = MINUTE;
const LONGEST_RETRY_AFTER_MS = 6 * HOUR;

/** Empties the outbox into one channel, in order and at that channel's own pace. */
export class Sender {
  private readonly key: string;
  private work = Promise.resolve();
  private isQueued = false;
  private timer = new AbortController();
  /** Set while a run is ending: nothing more will join what waits. */
  private flushEndsMs?: number;
  /** Kept in memory only: every new run tries at once. */
  private backOff = { ms: 0, sinceMs: 0 };

  constructor(
    private readonly channel: Channel,
    private readonly name: string,
    private readonly setting: SenderSetting,
  ) {
    this.key = keyOf(channel);
  }

  /** Sends what is due, and comes back for what still gathers. Never rejects. */
  sendDue(): Promise<void> {
    if (this.isQueued) return this.work;
    this.isQueued = true;
    this.work = this.work
      .then(() => {
        this.isQueued = false;
        return this.drain();
      })
      .catch((error) => this.setting.log.warn(`Could not deliver through ${this.name}: ${messageOf(error)}`));
    return this.work;
  }

  /** Sends all that the channel takes now. Never rejects. */
  async flush(): Promise<void> {
    const endsMs = this.setting.clock.nowMs() + LONGEST_FLUSH_MS;
    this.flushEndsMs = endsMs;
    await this.sendDue();
    if (this.flushEndsMs === endsMs) this.flushEndsMs = undefined;
  }

  private async drain(): Promise<void> {
    const { store, clock } = this.setting;
    this.timer.abort();
    while (clock.nowMs() < (this.flushEndsMs ?? Number.POSITIVE_INFINITY)) {
      const due = this.dueEntries(store.read(), clock.nowMs());
      if (due.length === 0) return;
      const waitMs = gatheringMs(
        due.map(({ message }) => message),
        clock.nowMs(),
      );
      if (waitMs > 0 && this.flushEndsMs === undefined) return this.comeBackIn(waitMs);
      const leased = store.change((change) => this.lease(change));
      if (leased.length === 0) return;
      const round = await this.send(leased);
      store.change((change) => this.settle(round, change));
      const ms = round.hasFailed
        ? Math.min(2 * this.backOff.ms || FIRST_BACK_OFF_MS, LONGEST_BACK_OFF_MS)
        : 0;
      this.backOff = { ms, sinceMs: clock.nowMs() };
      if (round.hasFailed) return;
    }
  }

  private comeBackIn(ms: number): void {
    this.timer = new AbortController();
    const { signal } = this.timer;
    void this.setting.clock.sleep(ms, signal).then(() => (signal.aborted ? undefined : this.sendDue()));
  }

  private dueEntries(state: State, nowMs: number): OutboxEntry[] {
    const { lease, retryAtMs = 0 } = state.channels[this.key] ?? {};
    const isLeased = lease?.owner && nowMs < lease.untilMs && liveness(lease.owner) !== "dead";
    // Either way round, or a clock that was set back would hold the message up.
    const backsOff = Math.abs(nowMs - this.backOff.sinceMs) < this.backOff.ms;
    if (isLeased || backsOff || nowMs < retryAtMs) return [];
    return backlogOf(this.channel, state, this.setting).filter((entry) => !isResting(entry, this.key, nowMs));
  }

  private lease({ state, nowMs }: Change): OutboxEntry[] {
    const due = this.dueEntries(state, nowMs);
    if (due.length === 0) return due;
    const lease = { owner: identify(process.pid), untilMs: nowMs + LEASE_MS };
    state.channels[this.key] = { ...state.channels[this.key], name: this.name, lease };
    // A copy of the head outside the host is what shows a rewritten log.
    const unmarked = due.filter(({ message }) => !message.audit);
    const head = unmarked.length > 0 && this.setting.auditHead();
    if (!head) return due;
    for (const { message } of unmarked) {
      message.audit = `${head.seq}:${head.hash.slice(0, 16)}`;
      message.text += `\naudit ${message.audit}`;
    }
    return due;
  }

  private async send(entries: OutboxEntry[]): Promise<Round> {
    const { clock, send, log } = this.setting;
    const round = new Round(this.key, groupsOf(this.channel, entries));
    const beganMs = clock.nowMs();
    for (let group = round.next(beganMs); group; group = round.next(clock.nowMs())) {
      const delivery = await send(this.channel, messageFor(this.channel, group));
      round.note({ group, delivery });
      // A message that failed slowly must not use up the turn of the one that may pass it.
      if (delivery.kind === "failed")
        log.warn(`${this.name} did not take a message (${delivery.reason}). It stays in the outbox.`);
      else if (Math.abs(clock.nowMs() - beganMs) >= ROUND_MS) break;
    }
    return round;
  }

  private settle(round: Round, change: Change): void {
    const { state, nowMs } = change;
    const { name } = this;
    const last = round.tries.at(-1)?.delivery;
    const waitMs = last?.kind === "failed" ? last.retryAfterMs : undefined;
    state.channels[this.key] = {
      name,
      retryAtMs: waitMs && nowMs + Math.min(waitMs, LONGEST_RETRY_AFTER_MS),
      failure:
        !last || last.kind === "delivered"
          ? undefined
          : { reason: last.reason, atMs: nowMs, permanent: last.kind === "refused" },
    };
    for (const { message, reason } of round.settle(backlogOf(this.channel, state, this.setting), nowMs)) {
      this.setting.log.warn(`${name} refused a message for good (${reason}): ${message.text}`);
      change.audit({
        kind: "notice",
        incident: message.incident,
        text: `${name} refused a message: ${reason}`,
      });
    }
    prune(state, this.setting, nowMs);
  }
}
