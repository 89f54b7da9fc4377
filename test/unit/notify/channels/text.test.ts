import { describe, expect, test } from "vitest";
import { cutToLength } from "../../../../src/notify/channels/cut.ts";
import { sendThrough } from "../../../../src/notify/channels/index.ts";
import { LAST_LINE, message, withLog } from "./message.ts";
import { type Request, type Service, standIn } from "./stand-ins.ts";

async function sent(service: Service, sending = message()): Promise<Request> {
  const { channel, taken } = await standIn(service);
  expect(await sendThrough(channel, sending)).toEqual({ kind: "delivered" });
  return taken[0] as Request;
}

test.each([
  ["leaves what just fits", "abcdef\nz", 8, "abcdef\nz"],
  ["keeps the last line", "abcdefg\nz", 8, "abcde…\nz"],
  ["drops a last line that would crowd out the start", "abcd\nzzzzzz", 8, "abcd\nzz…"],
  ["does not split a joined emoji", "a👩‍🚒b👩‍🚒", 5, "a…"],
  ["mends half a surrogate pair", "a\ud83d", 8, "a\ufffd"],
])("a cut %s", (_name, text, most, expected) => {
  expect(cutToLength(text, most)).toBe(expected);
});

describe.each<[Service, (request: Request) => string]>([
  ["slack", ({ json }) => json.text],
  ["discord", ({ json }) => json.content.slice(4, -4)],
  ["telegram", ({ json }) => json.text],
  ["ntfy", ({ json }) => json.message],
  ["pagerduty", ({ json }) => json.payload.custom_details.text],
  ["webhook", ({ json }) => json.content],
])("%s takes a huge log", (service, textOf) => {
  test.each(["x", "🔥", "<&", '"', "`", "\u0001"])("of %j, with its start and last line", async (unit) => {
    const text = textOf(await sent(service, withLog(unit.repeat(150_000))));
    expect(text).toMatch(new RegExp(`^\\[shop-1\\] web needs a person\n[^\n]{900,}…\n${LAST_LINE}$`));
  });
});

describe("a log line stays text", () => {
  const log = "@everyone <!channel> <@1> ```` [a](http://x.invalid) *b*";
  const hostile = withLog(log);

  test("in Slack", async () => {
    const { json } = await sent("slack", hostile);
    expect(json).toMatchObject({ mrkdwn: false, parse: "none", unfurl_links: false });
    expect(json.text).toContain("&lt;!channel&gt;");
  });

  test("in Discord", async () => {
    const { path, json } = await sent("discord", hostile);
    expect(path).toMatch(/\?thread_id=7&wait=true$/);
    expect(json.allowed_mentions).toEqual({ parse: [] });
    expect(json.content.replaceAll("\u200b", "")).toContain(log);
    expect(json.content.split("```")).toEqual(["", expect.any(String), ""]);
  });

  test("in Telegram", async () => {
    const { json } = await sent("telegram", hostile);
    expect(json).not.toHaveProperty("parse_mode");
    expect(json.entities).toEqual([{ type: "pre", offset: 0, length: hostile.text.length }]);
  });

  test.each([
    ["apprise", "body"],
    ["webhook", "content"],
  ] as const)("through %s", async (service, key) => {
    const { json } = await sent(service, hostile);
    expect(json[key]).not.toMatch(/@everyone|<!channel|<@1/);
    expect(json[key].replaceAll("\u200b", "")).toBe(hostile.text);
  });
});

test("a webhook gets the audit head, and the text under its own key too", async () => {
  const { text, audit } = message();
  expect((await sent("webhook")).json).toMatchObject({ text, content: text, audit });
});

test("Apprise gets its targets and the kind of news", async () => {
  const expected = { urls: "json://a json://b", tag: "ops", type: "failure", format: "text" };
  expect((await sent("apprise")).json).toMatchObject(expected);
});

test("PagerDuty takes a first line and an incident id of any length", async () => {
  const { json } = await sent("pagerduty", message({ text: "é".repeat(3000), incident: "i".repeat(300) }));
  expect(Buffer.byteLength(json.payload.summary)).toBeLessThanOrEqual(1024);
});
