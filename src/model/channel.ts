import type { MessageEvent } from "./message.ts";

export interface ChannelFilter {
  /** Unset: everything but first-try cures. */
  events?: MessageEvent[];
  /** Unset: every service. Messages about heal itself pass either way. */
  services?: string[];
}

export type Channel = ChannelFilter & { type: "webhook"; url: string; headers: Record<string, string> };
