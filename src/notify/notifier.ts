import { randomUUID } from "node:crypto";
import type { Draft, Message } from "../model/message.ts";
import type { Change } from "../model/state.ts";
import { enqueue, wants } from "./outbox.ts";
import { Sender, type SenderSetting } from "./sender.ts";

export interface NotifierSetting extends SenderSetting {
  hostname: string;
  /** Where a message goes when no channel can take it. */
  print(text: string): void;
}

export class Notifier {
  private readonly senders: Sender[];
  private wakeUp?: NodeJS.Immediate;

  constructor(private readonly setting: NotifierSetting) {
    this.senders = setting.channels.map(
      (channel, index) => new Sender(channel, `${channel.type} (channel ${index + 1})`, setting),
    );
  }

  /** Queues a message in the same write as the change that it tells of, so that neither exists without the other. */
  tell(change: Change, draft: Draft): void {
    const message = this.compose(draft, change.nowMs);
    if (this.setting.channels.some((channel) => wants(channel, message))) {
      enqueue(change.state, message, this.setting);
      // After the action that is about to be sent: a repair never waits for a message.
      clearImmediate(this.wakeUp);
      this.wakeUp = setImmediate(() => void this.deliverDue());
    } else if (!message.routine) this.setting.print(message.text);
  }

  /** For a process that goes on: messages wait briefly for others of their kind. Never rejects. */
  async deliverDue(): Promise<void> {
    await Promise.all(this.senders.map((sender) => sender.sendDue()));
  }

  /** For a process that is about to end: nothing waits. Resolves once each channel has had its turn. Never rejects. */
  async deliver(): Promise<void> {
    await Promise.all(this.senders.map((sender) => sender.flush()));
  }

  /** Sends at once, past the outbox. For when the state cannot be written. */
  async alarm(draft: Draft): Promise<void> {
    const { channels, send, clock } = this.setting;
    const message = this.compose(draft, clock.nowMs());
    await Promise.all(
      channels.filter((channel) => wants(channel, message)).map((channel) => send(channel, message)),
    );
  }

  /** The state cannot hold this incident, so it has one name for each host. */
  stateAlarm(text: string): Promise<void> {
    return this.alarm(this.aboutState("escalated", text));
  }

  callOffStateAlarm(change: Change): void {
    const draft = this.aboutState("resolved", "heal can use its state directory again.");
    change.audit({ kind: "notice", incident: draft.incident, text: draft.text });
    this.tell(change, draft);
  }

  private aboutState(event: Draft["event"], text: string): Draft {
    return { event, incident: `heal-state-${this.setting.hostname}`, service: null, text };
  }

  private compose({ routine = false, text, ...draft }: Draft, atMs: number): Message {
    const { hostname: host } = this.setting;
    return { ...draft, id: randomUUID(), host, text: `[${host}] ${text}`, atMs, routine };
  }
}
