import type { AuditHead } from "../model/audit.ts";
import type { Channel } from "../model/channel.ts";
import { messageOf } from "../model/error.ts";
import type { Log } from "../model/log.ts";
import type { Message } from "../model/message.ts";
import type { Change, State, StateStore } from "../model/state.ts";
import { type Clock, HOUR, MINUTE, SECOND } from "../model/time.ts";
import { identify, liveness } from "../store/process.ts";
import type { Delivery, Send } from "./channels/channel.ts";
import { type Addressees, keyOf, nextFor, prune } from "./outbox.ts";

export interface SenderSetting extends Addressees {
  store: StateStore;
  clock: Clock;
  log: Log;
  send: Send;
  auditHead(): AuditHead | undefined;
}

const LEASE_MS = MINUTE;
const FIRST_BACK_OFF_MS = SECOND;
const LONGEST_BACK_OFF_MS = MINUTE;
const LONGEST_RETRY_AFTER_MS = 6 * HOUR;

/** Empties the outbox in the background. Each channel goes at its own pace, in order. */
export class Sender {
  private readonly rounds = new Map<string, Promise<void>>();
  /** Kept in memory only: every new run tries at once. */
  private readonly backOff = new Map<string, { ms: number; sinceMs: number }>();

  constructor(private readonly setting: SenderSetting) {}

  /** Starts delivering, and resolves once each channel has had its turn. Never rejects. */
  async deliver(): Promise<void> {
    const rounds = this.setting.channels.map((channel, index) => {
      const key = keyOf(channel);
      const name = `${channel.type} (channel ${index + 1})`;
      const round = (this.rounds.get(key) ?? Promise.resolve())
        .then(() => this.drain(channel, key, name))
        .catch((error) => this.setting.log.warn(`Could not deliver through ${name}: ${messageOf(error)}`));
      this.rounds.set(key, round);
      return round;
    });
    await Promise.all(rounds);
  }

  private async drain(channel: Channel, key: string, name: string): Promise<void> {
    const { store, clock, send, log } = this.setting;
    while (this.isDue(channel, key, store.read(), clock.nowMs())) {
      const message = store.change((change) => this.lease(channel, key, name, change));
      if (!message) return;
      const delivery = await send(channel, message);
      store.change((change) => this.settle(key, name, message, delivery, change));
      if (delivery.kind === "refused")
        log.warn(`${name} refused a message for good (${delivery.reason}): ${message.text}`);
      if (delivery.kind !== "failed") {
        this.backOff.delete(key);
        continue;
      }
      const ms = Math.min(2 * (this.backOff.get(key)?.ms ?? FIRST_BACK_OFF_MS / 2), LONGEST_BACK_OFF_MS);
      this.backOff.set(key, { ms, sinceMs: clock.nowMs() });
      log.warn(`${name} did not take a message (${delivery.reason}). It stays in the outbox.`);
      return;
    }
  }

  private isDue(channel: Channel, key: string, state: State, nowMs: number): boolean {
    const { lease, retryAtMs = 0 } = state.channels[key] ?? {};
    const leased = lease?.owner && nowMs < lease.untilMs && liveness(lease.owner) !== "dead";
    const { ms = 0, sinceMs = 0 } = this.backOff.get(key) ?? {};
    // Either way round, or a clock that was set back would hold the message up.
    const backsOff = Math.abs(nowMs - sinceMs) < ms;
    return !leased && !backsOff && nowMs >= retryAtMs && !!nextFor(channel, state, this.setting);
  }

  private lease(channel: Channel, key: string, name: string, { state, nowMs }: Change): Message | undefined {
    if (!this.isDue(channel, key, state, nowMs)) return undefined;
    const lease = { owner: identify(process.pid), untilMs: nowMs + LEASE_MS };
    state.channels[key] = { ...state.channels[key], name, lease };
    const message = nextFor(channel, state, this.setting)?.message;
    // A copy of the head outside the host is what shows a rewritten log.
    const head = message && !message.audit && this.setting.auditHead();
    if (message && head) {
      message.audit = `${head.seq}:${head.hash.slice(0, 16)}`;
      message.text += `\naudit ${message.audit}`;
    }
    return message;
  }

  private settle(key: string, name: string, message: Message, delivery: Delivery, change: Change): void {
    const { state, nowMs } = change;
    const waitMs = delivery.kind === "failed" ? delivery.retryAfterMs : undefined;
    state.channels[key] = {
      name,
      retryAtMs: waitMs && nowMs + Math.min(waitMs, LONGEST_RETRY_AFTER_MS),
      failure:
        delivery.kind === "delivered"
          ? undefined
          : { reason: delivery.reason, atMs: nowMs, permanent: delivery.kind === "refused" },
    };
    if (delivery.kind === "refused") {
      change.audit({
        kind: "notice",
        incident: message.incident,
        text: `${name} refused a message: ${delivery.reason}`,
      });
    }
    if (delivery.kind !== "failed")
      state.outbox.find((entry) => entry.message.id === message.id)?.settled.push(key);
    prune(state, this.setting, nowMs);
  }
}
