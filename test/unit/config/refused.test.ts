import { expect, test } from "vitest";
import { refusal, sourceOf, top, web } from "./policy-file.ts";

const check = (keys: string) => web(`http: [{ url: "http://h/", ${keys} }]`);
const remedy = (body: string) => web(`remedies: { fix: ${body} }`);
const window = (keys: string) => `${web()}\nmaintenance: [{ ${keys} }]`;
const channel = (keys: string) => `${web()}\nnotify: [{ ${keys} }]`;
const until = (date: string) => web(`allow: [{ action: start, until: ${date} }]`);
const runaway = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`);

test.each<[name: string, text: string, line: number, cause: string, cure: string]>([
  ["an empty file", "# nothing\n", 1, "is empty", "heal init"],
  ["a pasted code fence", `\`\`\`yaml\n${web()}\n\`\`\``, 1, "code fence", "Remove"],
  [
    "a no-break space after a key",
    web("attempts:\u00a02", "per_hour: 2"),
    5,
    "no-break space",
    "plain space",
  ],
  [
    "no-break spaces as indentation",
    top("services:", "\u00a0\u00a0web:"),
    3,
    "no-break space",
    "plain space",
  ],
  [
    "one before an argument",
    web("remedies: { a: { run: [rm,\u00a0-f] } }"),
    5,
    "no-break space",
    "plain space",
  ],
  ["a list", "- a", 1, "the policy must be a block", "version: 1"],
  ["no version", "services:", 1, "`version` is missing", "version: 1"],
  ["a later version", "new: 1\nversion: 2", 2, "is version 2", "Upgrade heal"],
  ["a misspelt key", web("alow: [start]"), 5, "unknown key `alow`", "Did you mean `allow`?"],
  ["a misspelt required key", web("http: [{ ulr: x }]"), 5, "unknown key `ulr`", "`url`"],
  ["a foreign key", top("constructor: 1"), 2, "unknown key", "`services`"],
  ["a bare number", web("tolerate: 30"), 5, "`tolerate` must be a duration with a unit", "30s"],
  ["a timer that overflows", web("soak: 25d"), 5, "to 24d", "30s"],
  ["a zero timeout", check("timeout: 0s"), 5, "from 1ms", "30s"],
  ["zero attempts", web("attempts: 0"), 5, "from 1 to 100", "`allow`"],
  ["half an attempt", web("attempts: 1.5"), 5, "whole number", "range"],
  ["no value", web("attempts:"), 5, "has no value", "range"],
  ["a wrong choice", web("when_stopped: strat"), 5, "one of `hold`, `start`", "Did you mean `start`?"],
  ["a name where a list is due", web("allow: restart"), 5, "must be a list", "allow: ["],
  ["a home directory", top("state_dir: ~/heal"), 2, "`~`", "${HOME}"],
  ["a name like an option", top("services: { -a: { container: a } }"), 2, "the key `-a`", "`web`"],
  ["__proto__", top("services: { __proto__: { container: a } }"), 2, "reserved", "another"],
  ["no selector", top("services:", "  web:"), 3, "no selector", "exactly one"],
  ["two selectors", web("label: a=b"), 5, "several selectors", "exactly one"],
  ["half a selector", top("services: { a: { compose: web } }"), 2, "PROJECT/SERVICE", "shop/web"],
  ["one selector twice", `${web()}\n  b: { container: /web }`, 5, "`web` and `b`", "Join"],
  ["replicas of one container", web("replicas: 2"), 5, "never be met", "`compose`"],
  ["an unknown dependency", web("depends_on: [wbe]"), 5, "unknown service `wbe`", "`web`"],
  ["an inherited name", web("depends_on: [toString]"), 5, "unknown service", "`services`"],
  ["a dependency on itself", web("depends_on: [web]"), 5, "web -> web", "Remove"],
  [
    "a cycle",
    `${web("depends_on: [a]")}\n  a: { container: a, depends_on: [b] }\n  b: { container: b, depends_on: [a] }`,
    7,
    "cycle: a -> b -> a.",
    "Remove",
  ],
  ["an undefined remedy", web("allow:", "  - start", "  - restrat"), 7, "remedy `restrat`", "`restart`"],
  ["an action twice", web("allow: [start, { action: start }]"), 5, "duplicate entry", "`attempts`"],
  ["a record with no action", web("allow: [{ why: x }]"), 5, "`action` is missing", "`web`"],
  ["a list as an action", web("allow: [[start]]"), 5, "entry 1 of `allow`", "`restart`"],
  ["a day that never was", until("2030-02-30"), 5, "`until` must be a date", "2030-01-31"],
  ["a time with no zone", until("2030-01-31T12:00"), 5, "with its zone", "Z"],
  ["a shell string", remedy("{ run: rm -rf x }"), 5, "not a shell string", "run: [sh, -c,"],
  ["a bare shell string", remedy("rm -rf x"), 5, "not a shell string", "[sh, -c,"],
  ["no program", remedy("{ exec: [] }"), 5, "a program", "exec: ["],
  ["two commands", remedy("{ exec: [a], run: [b] }"), 5, "both", "exactly one"],
  ["a built-in's name", web("remedies: { rollback: { run: [a] } }"), 5, "built-in", "Rename"],
  ["another scheme", web("http: [{ url: 'ftp://h/' }]"), 5, "http:// or https://", "in full"],
  ["no such status", check("status: 99"), 5, "from 100 to 599", "2xx"],
  ["a word among statuses", check("status: [200, ok]"), 5, "entry 2 of `status`", "2xx"],
  ["no statuses", check("status: []"), 5, "at least one", "2xx"],
  ["a bad header name", check("headers: { a b: c }"), 5, "header name", "letters"],
  ["a header of the client's", check("headers: { Expect: c }"), 5, "header name", "Expect"],
  ["a line break in a header", check('headers: { a: "b\\nc" }'), 5, "on one line", "line breaks"],
  ["a pasted no-break space", check("headers: { a: Bearer\u00a0b }"), 5, "header value", "no-break"],
  ["a name as an address", check("address: localhost"), 5, "an IP address", "127.0.0.1"],
  ["no such port", check("address: '10.0.0.1:65536'"), 5, "an IP address", "8443"],
  ["no such hour", window("cron: 0 25 * * *, for: 1h"), 5, "cron expression", "0 3 * * 0"],
  ["a day that never comes", window("cron: 0 0 31 2 *, for: 1h"), 5, "cron expression", "0 3 * * 0"],
  ["six fields", window("cron: 0 0 3 * * 0, for: 1h"), 5, "five fields", "minute"],
  ...["BST", "ist", "EST", "CST", "PST"].map((zone) => [
    `the zone ${zone}`,
    window(`cron: 0 3 * * 0, for: 1h, timezone: ${zone}`),
    5,
    "IANA",
    "ambiguous",
  ]),
  ["huge nesting", "[".repeat(200_000), 1, "too deeply", "right file"],
  ["a huge list", `[${"1,".repeat(400_000)}1]`, 1, "more than 250000", "right file"],
  ["a huge list under a key", top(`x-a: [${"1,".repeat(400_000)}1]`), 1, "more than 250000", "right file"],
  ["no such zone", window("cron: 0 3 * * 0, for: 1h, timezone: Berlin"), 5, "IANA", "Europe/Berlin"],
  ["a window for nothing", window("cron: 0 3 * * 0, for: 1h, services: [db]"), 5, "service `db`", "Add"],
  ["no channel type", channel("url: 'http://h/'"), 5, "`type` is missing", "`webhook`"],
  ["a wrong channel type", channel("type: webhok"), 5, "`type` must be one of", "mean `webhook`"],
  ["a wrong event", channel("type: webhook, url: 'http://h/', events: [heald]"), 5, "`events`", "`healed`"],
  ["an unset variable", web("attempts: ${UNSET}"), 5, "UNSET is not set", "${UNSET:-default}"],
  ["an empty variable", web("attempts: ${EMPTY}"), 5, "EMPTY is empty", "cron"],
  ["an inherited variable", web("attempts: ${constructor}"), 5, "not set", "cron"],
  ["a nested variable", web("attempts: ${A:-${N}}"), 5, "no variable", "$${"],
  ["a variable in brackets", web("allow: [${N}]"), 5, "", "needs quotes"],
  ["a duplicate key", web("container: b"), 5, "duplicate key `container`, first set on line 4", "Keep"],
  ["two documents", top("---", "version: 1"), 2, "second YAML document", "---"],
  ["a tab", top("limits:", "\trun: 1m"), 3, "tab", "spaces"],
  ["a tag", top("state_dir: !env DIR"), 2, "tags", "Quote"],
  ["an unknown alias", top("x-a: &base {}", "limits: *bsae"), 3, "no anchor", "`base`"],
  ["an alias of itself", top("x-a: &a [*a]"), 2, "inside the anchor", "Move"],
  ["a merge of text", web("<<: base"), 5, "merge", "*name"],
  ["runaway aliases", top("x-0: &a0 a", ...runaway), 8, "aliases expand", "fewer"],
  ["deep nesting", top(`x-a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`), 2, "too deeply", "right file"],
  [
    "a mistake in an anchor, once and where it is",
    top(
      "x-a: &a",
      "  settle: 5",
      "services:",
      "  a: { <<: *a, container: a }",
      "  b: { <<: *a, container: b }",
    ),
    3,
    "`settle`",
    "30s",
  ],
  ["a mistake behind an alias", `x-a: &a\n  - start\n  - stop\n${web("allow: *a")}`, 3, "`stop`", "`start`"],
])("refuses %s", (_name, text, line, cause, cure) => {
  const refused = refusal(sourceOf(text, { EMPTY: "", N: "1" }));
  expect(refused.problem).toMatch(new RegExp(`^heal.yml:${line}: [^\n]+$`));
  expect(refused.problem).toContain(cause);
  expect(refused.cure).toContain(cure);
});

test("reports the first five problems in the file's order", () => {
  const text = web("soak: 1", "alow: []", "settle: ${X}", "attempts: 0", "replicas: x", "tolerate: 1");
  const { problem, cure } = refusal(sourceOf(text));
  expect(problem.match(/^heal.yml:\d+/gm)).toEqual([5, 6, 7, 8, 9].map((line) => `heal.yml:${line}`));
  expect(problem).toContain("More problems");
  expect(cure).toContain("Line 6: Did you mean `allow`?");
});

test("a flood of mistakes still gives a message", () => {
  const services = Array.from({ length: 300 }, (_, n) => `  s${n}: { container: c${n}, depends_on: *bad }`);
  const text = top(`x-bad: &bad [${"a b,".repeat(600)}]`, "services:", ...services);
  expect(refusal(sourceOf(text)).problem).toContain("too many mistakes");
});
