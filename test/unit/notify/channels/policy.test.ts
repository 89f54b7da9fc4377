import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scrubberOf } from "../../../../src/model/secrets.ts";
import { load, refusal, sourceOf, top, web } from "../../config/policy-file.ts";

const policyOf = (keys: string) => top(`notify: [{ ${keys} }]`);

test("the example in docs/channels.md loads, with every type", () => {
  const page = readFileSync(new URL("../../../../docs/channels.md", import.meta.url), "utf8");
  const [, block = ""] = /```yaml\n(.*?)```/s.exec(page) ?? [];
  const filled = block.replace(/\$\{\w+_WEBHOOK\}/g, "http://127.0.0.1/").replace(/\$\{\w+\}/g, "value");
  const { notify } = load(`${web()}\n${filled}`);
  expect(new Set(notify.map(({ type }) => type)).size).toBe(9);
  expect(notify).toContainEqual({ type: "telegram", token: "value", chatId: "-1001234567890" });
  expect(notify).toContainEqual(expect.objectContaining({ to: ["ops@shop.example"] }));
  expect(notify).toContainEqual(expect.objectContaining({ textKey: "content" }));
});

test.each([
  "type: slack, url: 'http://h/services/T0/Hunter2Hunter2'",
  "type: telegram, token: Hunter2Hunter2, chat_id: 1",
  "type: ntfy, url: 'http://h/t', token: Hunter2Hunter2",
  "type: ntfy, url: 'http://h/Hunter2Hunter2'",
  "type: email, url: 'smtp://u:Hunter2%48unter2@h', from: a@h, to: [b@h, 'C <c@h>']",
  "type: pagerduty, routing_key: Hunter2Hunter2",
  "type: alertmanager, url: 'http://h', headers: { Authorization: Bearer Hunter2Hunter2 }",
  "type: apprise, url: 'http://h/notify', urls: 'tgram://1:Hunter2Hunter2/2'",
])("the secret of { %s } is masked", (keys) => {
  expect(scrubberOf(load(policyOf(keys)).secrets)("saw Hunter2Hunter2 here")).toBe("saw [secret] here");
});

test.each([
  ["type: ntfy, url: 'http://hunter2/'", "ends in the topic"],
  ["type: telegram, token: hunter2/x, chat_id: 1", "`token`"],
  ["type: email, url: 'smtp://u:hunter2@h?ignoreTLS=true', from: a@h, to: b@h", "without a path or query"],
  ["type: email, url: 'smtp://h', from: a@h, to: 'b@h, c@h'", "`to`"],
  ["type: alertmanager, url: 'http://h', labels: { incident: x }", "which heal sets"],
  ["type: pagerduty", "`routing_key` is missing"],
])("{ %s } is refused", (keys, cause) => {
  const { problem, cure } = refusal(sourceOf(policyOf(keys)));
  expect(problem).toContain(cause);
  expect(problem + cure).not.toContain("hunter2");
});

test("a filter cannot let an Alertmanager alert expire", () => {
  const { notify } = load(policyOf("type: alertmanager, url: 'http://h', events: [escalated]"));
  expect(notify[0]?.events).toEqual(["escalated", "reminder", "resolved"]);
});
