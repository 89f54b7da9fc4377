import type { Channel } from "../../model/channel.ts";
import type { Message } from "../../model/message.ts";

export type Delivery =
  | { kind: "delivered" }
  /** Worth another try. `rejected`: the receiver itself answered, so the fault may be this message's. */
  | { kind: "failed"; reason: string; retryAfterMs?: number; rejected?: true }
  /** Some of the channel's targets may have it, and another try would repeat it to them. */
  | { kind: "partial"; reason: string }
  /** This channel will never take this message. */
  | { kind: "refused"; reason: string };

export type Send<Type extends Channel["type"] = Channel["type"]> = (
  channel: Extract<Channel, { type: Type }>,
  message: Message,
) => Promise<Delivery>;
