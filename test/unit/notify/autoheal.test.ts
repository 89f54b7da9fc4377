import { expect, test } from "vitest";
import { embeddedPolicy } from "../../../src/config/embedded.ts";
import { scrubberOf } from "../../../src/model/secrets.ts";
import { sendThrough } from "../../../src/notify/channels/index.ts";
import { message } from "./channels/message.ts";
import { standIn } from "./channels/stand-ins.ts";

test.each([
  [undefined, "content"],
  ["message", "message"],
  ["text", "text"],
])("with WEBHOOK_JSON_KEY=%s, the payload has %s and nothing else", async (WEBHOOK_JSON_KEY, key) => {
  const { channel, taken } = await standIn("webhook", () => ({ status: 200 }));
  const [own] = embeddedPolicy({ WEBHOOK_URL: channel.url, WEBHOOK_JSON_KEY }).notify;
  await sendThrough(own, message({ text: "web was healed" }));
  expect(taken.map(({ json }) => json)).toEqual([{ [key]: "web was healed" }]);
});

test.each([
  ["https://hooks.slack.com/services/T/B/x", undefined, { type: "slack" }],
  ["https://hooks.slack.com/services/T/B/x", "text", { type: "slack" }],
  ["https://hooks.slack.com/triggers/T/x", "alert", { textKey: "alert", textOnly: true }],
  ["https://discord.com/api/webhooks/1/x", "content", { type: "discord" }],
  ["https://discord.com/api/webhooks/1/x/slack", "text", { textKey: "text", textOnly: true }],
  ["gotify:80/message", "message", { url: "http://gotify:80/message" }],
])("%s with the key %s is %j", (WEBHOOK_URL, WEBHOOK_JSON_KEY, channel) => {
  expect(embeddedPolicy({ WEBHOOK_URL, WEBHOOK_JSON_KEY }).notify).toMatchObject([channel]);
});

test("APPRISE_URL gets a title and a body, cures included, and stays secret", async () => {
  const { channel, taken } = await standIn("apprise");
  const { notify, secrets } = embeddedPolicy({ APPRISE_URL: channel.url, WEBHOOK_URL: "" });
  expect(notify).toMatchObject([{ events: expect.arrayContaining(["healed"]) }]);
  await sendThrough(notify[0], message({ event: "healed", text: "web was healed" }));
  expect(taken).toMatchObject([{ json: { title: "web: healed", body: "web was healed" } }]);
  expect(scrubberOf(secrets)(channel.url)).toBe("[secret]");
});

test.each(["WEBHOOK_URL", "APPRISE_URL"])("a %s that is no URL is named", (name) => {
  expect(() => embeddedPolicy({ [name]: "pover://a@b" })).toThrow(`${name} is not an http`);
});
