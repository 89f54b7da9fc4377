import type { Message } from "../../../../src/model/message.ts";

export const LAST_LINE = "Audit: 42:0123456789ab";

export const message = (fields: Partial<Message> = {}): Message => ({
  id: "6f1c",
  event: "escalated",
  incident: "web-mjv3k1a2",
  host: "shop-1",
  service: "web",
  text: `[shop-1] web needs a person\n${LAST_LINE}`,
  atMs: Date.now(),
  audit: "42:0123456789ab",
  routine: false,
  ...fields,
});

export const withLog = (log: string): Message =>
  message({ text: `[shop-1] web needs a person\n${log}\n${LAST_LINE}` });
