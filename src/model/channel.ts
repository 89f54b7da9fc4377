import type { MessageEvent } from "./message.ts";

export interface ChannelFilter {
  /** Unset: everything but first-try cures. */
  events?: MessageEvent[];
  /** Unset: every service. Messages about heal itself pass either way. */
  services?: string[];
}

/** Where `url` is optional, unset means the service's public address. */
export type Channel = ChannelFilter &
  (
    | {
        type: "webhook";
        url: string;
        headers: Record<string, string>;
        textKey?: string;
        /** The payload has `textKey` alone, as autoheal sends it. */
        textOnly?: boolean;
      }
    | { type: "slack"; url: string }
    | { type: "discord"; url: string }
    | { type: "telegram"; url?: string; token: string; chatId: string }
    | { type: "ntfy"; url: string; token?: string }
    | { type: "email"; url: string; from: string; to: string[] }
    | { type: "pagerduty"; url?: string; routingKey: string }
    | { type: "alertmanager"; url: string; headers: Record<string, string>; labels: Record<string, string> }
    | { type: "apprise"; url: string; urls?: string[]; tag?: string }
  );
