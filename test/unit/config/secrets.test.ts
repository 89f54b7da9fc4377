import { expect, test } from "vitest";
import { scrubberOf } from "../../../src/model/secrets.ts";
import { load, refusal, sourceOf, top, web } from "./policy-file.ts";

const argument = (name: string) => web(`remedies: { fix: { run: [echo, "\${${name}}"] } }`);
const check = (keys: string) => web(`http: [{ ${keys} }]`);
const hook = "https://hooks.example/services/T01/Zx81kQ77?sig=a%2Fb12345678&v=2";
const channel = top(`notify: [{ type: webhook, url: "${hook}" }]`);
const env = {
  LONG: "p@ss w/rd",
  SHORT: "1234567",
  DB_PASS: "abcd",
  API_KEY: "abc",
  KEYBOARD: "dvorak",
  DB: "me:hunter22@tcp(db)/x",
};

test.each([
  ["a long value", argument("LONG"), "p@ss w/rd", "${LONG}"],
  ["its URL-encoded form", argument("LONG"), "p%40ss%20w%2Frd", "${LONG}"],
  ["a short value with a secret name", argument("DB_PASS"), "abcd", "${DB_PASS}"],
  ["no other short value", argument("SHORT"), "1234567", undefined],
  ["nothing under four characters", argument("API_KEY"), "abc", undefined],
  ["no short value under a name that only looks secret", argument("KEYBOARD"), "dvorak", undefined],
  ["the password inside a value", argument("DB"), "hunter22", "${DB}"],
  ["a cookie's value", check('url: "http://h/", headers: { Cookie: "sid=k3k5; a=b" }'), "k3k5", "[secret]"],
  ["a channel's URL", channel, hook, "[secret]"],
  ["a long part of its path", channel, "Zx81kQ77", "[secret]"],
  ["no plain word of its path", channel, "services", undefined],
  ["a long query value, decoded", channel, "a/b12345678", "[secret]"],
  ["a password", check('url: "http://ann:p%40ss@h/"'), "p@ss", "[secret]"],
  ["a check's long query value", check('url: "http://h/?t=12345678"'), "12345678", "[secret]"],
  ["not a check's URL", check('url: "http://h/health"'), "http://h/health", undefined],
  ["a header value", check('url: "http://h/", headers: { a: 12345678 }'), "12345678", "[secret]"],
  ["a bearer token", check('url: "http://h/", headers: { a: Bearer t0ken }'), "t0ken", "[secret]"],
])("masks %s", (_name, text, value, mask) => {
  expect(scrubberOf(load(text, env).secrets)(value)).toBe(mask ?? value);
});

test("the longest secret comes first", () => {
  expect(load(channel).secrets[0]?.value).toBe(hook);
});

test.each([
  ["a number", web("attempts: ${S}")],
  ["a choice", web("when_stopped: ${S}")],
  ["an action", web('allow: ["${S}"]')],
  ["a dependency", web('depends_on: ["${S}"]')],
  ["a default", web('depends_on: ["${UNSET:-hunter2}"]')],
  ["a version", "version: ${S}"],
  ["a cron expression", top('maintenance: [{ cron: "${S} * * * *", for: 1h, timezone: "${S}" }]')],
  ["a URL", check('url: "ftp://hunter2/"')],
  ["a URL with no key", top('notify: [{ type: webhook, "https://h/hunter2" }]')],
  ["a header value", check('url: "http://h/", headers: { a: "hunter2\\n" }')],
  ["a header with no space", check('url: "http://h/", headers: { Authorization:hunter2 }')],
  ["a shell string", web("remedies: { fix: { run: login hunter2 } }")],
  ["a broken line", top('state_dir: "a" hunter2')],
  ["an alias", top("state_dir: *hunter2")],
  ["a tag", top("state_dir: !hunter2")],
])("the error about %s does not show it", (_name, text) => {
  expect(JSON.stringify(refusal(sourceOf(text, { S: "hunter2" })))).not.toContain("hunter2");
});
