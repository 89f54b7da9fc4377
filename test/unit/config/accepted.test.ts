import { expect, test } from "vitest";
import { load, top, web } from "./policy-file.ts";

const env = { N: "3", EMPTY: "", YES: "true", TRICKY: "a\nallow: [restart] # ${N}" };

test("fills in the defaults", () => {
  const defaults = {
    emergencyExpiryMs: 14_400_000,
    attempts: 2,
    perHour: 4,
    soakMs: 600_000,
    deployGraceMs: 60_000,
    whenStopped: "hold",
    everyMs: 5000,
    pageAfterMs: 120_000,
  };
  expect(load(web())).toEqual({
    file: expect.stringMatching(/^\/.*heal\.yml$/),
    defaults,
    projects: [],
    hostAllow: [],
    rules: { signers: [] },
    limits: { perHour: 60, parallel: 8, runMs: 900_000 },
    services: [
      {
        ...defaults,
        name: "web",
        selector: { kind: "container", name: "web" },
        oneShot: false,
        dependsOn: [],
        allow: [],
        remedies: new Map(),
        http: [],
        direct: [],
        pages: [],
        signals: [],
      },
    ],
    labelled: false,
    maintenance: [],
    notify: [],
    secrets: [],
  });
});

test.each<[string, string, object]>([
  ["no services key", top(), { labelled: true }],
  ["empty blocks", top("services:", "defaults:", "limits: ~", "notify:"), { labelled: false, services: [] }],
  ["labelled beside services", `${web()}\nlabelled: yes`, { labelled: true }],
  ["CRLF and a byte-order mark", `\uFEFF${web().replaceAll("\n", "\r\n")}`, { services: [{ name: "web" }] }],
  ["lone CRs", web().replaceAll("\n", "\r"), { services: [{ name: "web" }] }],
  ["document markers", `%YAML 1.1\n---\n${web()}\n...\n`, { services: [{ name: "web" }] }],
  ["a quoted version", 'version: "1"', { services: [] }],
  ["unused variables", top("# ${UNSET}", "x-a: ${UNSET}", "limits: { x-b: '${UNSET}' }"), { secrets: [] }],
  [
    "limits",
    top("limits: { per_hour: 5, parallel: 1, run: 24d }"),
    { limits: { perHour: 5, parallel: 1, runMs: 2_073_600_000 } },
  ],
  [
    "names that objects also have",
    top("services:", "  constructor: { label: a=b=c, depends_on: [x-ray] }", "  x-ray: { compose: p/s }"),
    {
      services: [
        { name: "constructor", selector: { kind: "label", key: "a", value: "b=c" } },
        { name: "x-ray", selector: { kind: "compose", project: "p", service: "s" } },
      ],
    },
  ],
  [
    "a diamond of dependencies",
    top(
      "services:",
      "  a: { container: a, depends_on: [b, c] }",
      "  b: { container: b, depends_on: [c] }",
      "  c: { container: c }",
    ),
    { services: [{ dependsOn: ["b", "c"] }, { dependsOn: ["c"] }, { dependsOn: [] }] },
  ],
  [
    "a window for a labelled container",
    top("maintenance: [{ cron: '@daily', for: 1h, timezone: Europe/Berlin, services: [db] }]"),
    { maintenance: [{ cron: "@daily", forMs: 3_600_000, timezone: "Europe/Berlin", services: ["db"] }] },
  ],
  [
    "a channel",
    top("notify: [{ type: webhook, url: 'http://h/x', events: [healed], x-note: 1 }]"),
    { notify: [{ type: "webhook", url: "http://h/x", events: ["healed"], headers: {} }] },
  ],
])("reads %s", (_name, text, expected) => {
  expect(load(text, env)).toMatchObject(expected);
});

const check = (keys: string) => web(`http: [{ url: "http://h/", ${keys} }]`);

test.each<[string, string, object]>([
  ["an empty allow", web("allow:"), { allow: [] }],
  ["reserved actions", web("allow: [redeploy]"), { allow: [{ action: "redeploy" }] }],
  [
    "variables as numbers and flags",
    web("attempts: ${N}", "one_shot: ${YES}"),
    { attempts: 3, oneShot: true },
  ],
  [
    "its own settings over the defaults",
    `${web("tolerate: 0s")}\ndefaults: { tolerate: 5s, settle: 1m, when_stopped: start }`,
    { tolerateMs: 0, settleMs: 60_000, whenStopped: "start" },
  ],
  [
    "own keys over merged ones, and the first anchor over the second",
    `x-a: &a { attempts: 5, per_hour: 5 }\nx-b: &b { per_hour: 6, replicas: 1 }\n${web("attempts: 1", "<<: [*a, *b]")}`,
    { attempts: 1, perHour: 5, replicas: 1 },
  ],
  [
    "a date that lasts through its day",
    web("allow: [{ action: start, by: 007, until: 2030-01-31 }]"),
    { allow: [{ action: "start", by: "007", untilMs: Date.parse("2030-01-31T23:59:59.999Z") }] },
  ],
  [
    "a time with its zone",
    web("allow: [{ action: start, until: 2030-01-31T12:00+02:00 }]"),
    { allow: [{ untilMs: Date.parse("2030-01-31T10:00Z") }] },
  ],
  ["a number as text", check("contains: 200"), { http: [{ contains: "200", timeoutMs: 5000 }] }],
  ["one status", check("status: 401"), { http: [{ status: [401] }] }],
  ["several statuses", check("status: [200, '${UNSET:-204}']"), { http: [{ status: [200, 204] }] }],
  ["x- headers", check("headers: { x-id: 1.10 }"), { http: [{ headers: { "x-id": "1.10" } }] }],
  ["an address", check("address: 10.0.0.1"), { http: [{ address: { ip: "10.0.0.1" } }] }],
  ["a port", check("address: '10.0.0.1:81'"), { http: [{ address: { ip: "10.0.0.1", port: 81 } }] }],
  ["IPv6", check("address: '[::1]:81'"), { http: [{ address: { ip: "::1", port: 81 } }] }],
])("a service takes %s", (_name, text, expected) => {
  expect(load(text, env).services[0]).toMatchObject(expected);
});

test.each([
  ["0755", "0755"],
  ["1.10", "1.10"],
  ["True", "True"],
  ["null", "null"],
  ['""', ""],
  ['"$ $HOME $(date) $$"', "$ $HOME $(date) $$"],
  ['"$${UNSET}"', "${UNSET}"],
  ['"${N}${UNSET:-a b}${EMPTY:-c}${UNSET:-}"', "3a bc"],
  ['"${TRICKY}"', env.TRICKY],
])("the argument %s is passed as %j", (typed, argument) => {
  const [service] = load(web(`remedies: { fix: { run: [echo, ${typed}] } }`), env).services;
  expect(service?.remedies.get("fix")).toEqual({
    where: "host",
    argv: ["echo", argument],
    timeoutMs: 60_000,
  });
});

test("1,000 services may each merge one anchor and depend on the next", () => {
  const services = Array.from(
    { length: 1000 },
    (_, n) => `  s${n}: { <<: *app, container: c${n}, depends_on: [${n < 999 ? `s${n + 1}` : ""}] }`,
  );
  const anchor = "x-app: &app { allow: [start, fix], remedies: { fix: { exec: [a, b], timeout: 1s } } }";
  const policy = load(top(anchor, "services:", ...services));
  expect(policy.services).toHaveLength(1000);
  expect(policy.services[999]?.remedies.get("fix")).toEqual({
    where: "container",
    argv: ["a", "b"],
    timeoutMs: 1000,
  });
});

test.each(["UTC", "GMT", "CET", "Egypt", "Europe/London", "EST5EDT"])("%s is a time zone", (timezone) => {
  const text = top(`maintenance: [{ cron: '@daily', for: 1h, timezone: ${timezone} }]`);
  expect(load(text).maintenance).toMatchObject([{ timezone }]);
});

test("a choice may have capitals", () => {
  const { notify } = load(top("notify: [{ type: PagerDuty, routing_key: Key1, events: [Escalated] }]"));
  expect(notify).toEqual([{ type: "pagerduty", routingKey: "Key1", events: ["escalated"] }]);
});

test("a date that starts with its year may have slashes", () => {
  const until = (date: string) => load(web(`allow: [{ action: restart, until: ${date} }]`)).services[0].allow;
  expect(until("2030/01/31")).toEqual(until("2030-01-31"));
});
