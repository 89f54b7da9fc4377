import type { Channel } from "../../model/channel.ts";
import type { Message } from "../../model/message.ts";

export type Delivery =
  | { kind: "delivered" }
  /** Worth another try. */
  | { kind: "failed"; reason: string; retryAfterMs?: number }
  /** This channel will never take this message. */
  | { kind: "refused"; reason: string };

export type Send<Type extends Channel["type"] = Channel["type"]> = (
  channel: Extract<Channel, { type: Type }>,
  message: Message,
) => Promise<Delivery>;
