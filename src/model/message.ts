export const MESSAGE_EVENTS = ["escalated", "reminder", "resolved", "healed", "notice"] as const;
export type MessageEvent = (typeof MESSAGE_EVENTS)[number];

export interface Message {
  /** The same on every try to deliver it, so that a receiver can drop a repeat. */
  id: string;
  event: MessageEvent;
  incident: string;
  host: string;
  /** Null when it is about the host or heal itself. */
  service: string | null;
  text: string;
  atMs: number;
  /** The audit chain's head when it was first sent, as SEQ:HASH. The last line of `text` has it too. */
  audit?: string;
  /** Goes only to channels that ask for its event by name. */
  routine: boolean;
  /** The messages that this one stands for, where several go as one. */
  grouped?: Pick<Message, "id" | "incident" | "service">[];
}

/** A message before the notifier has given it its id, host and time. */
export type Draft = Pick<Message, "event" | "incident" | "service" | "text"> & { routine?: boolean };
