import { expect, test } from "vitest";
import { load, refusal, sourceOf, top, web } from "./policy-file.ts";

test("each kind of check gets its defaults", () => {
  const policy = web(
    "http: [{ port: 3000, path: health }, { url: 'https://a.example/', tls: { ca: a.pem }, redirects: [B.example] }]",
    "tcp: [{ port: 5432, speaks: postgres }]",
    "exec: [{ command: [test, -e, /tmp/alive] }]",
    "logs: [{ matches: '(?i)pool exhausted' }]",
  );
  expect(load(policy).services[0]).toMatchObject({
    http: [{ tls: { ca: expect.stringMatching(/^\/.+\/a\.pem$/) }, redirects: ["b.example"] }],
    direct: [
      { kind: "http", port: 3000, path: "/health", timeoutMs: 5000 },
      { kind: "tcp", port: 5432, speaks: "postgres", timeoutMs: 5000 },
      { kind: "exec", command: ["test", "-e", "/tmp/alive"], timeoutMs: 5000 },
      { kind: "logs", matches: { source: "pool exhausted", flags: "i" }, times: 1, withinMs: 60_000 },
    ],
  });
});

test.each([
  ["http: [{ contains: ok }]", "neither `url` nor `port`"],
  ["http: [{ url: 'http://a/', port: 80 }]", "both `url` and `port`"],
  ["http: [{ url: 'http://a/', path: /x }]", "`path` goes with `port`"],
  ["http: [{ port: 80, address: 127.0.0.1 }]", "`address` goes with `url`"],
  ["http: [{ url: 'https://a/', redirects: ['https://b/'] }]", "host name"],
  ["http: [{ url: 'https://a/', tls: { ca: a.pem, verify: false } }]", "leaves `ca` unused"],
  ["tcp: [{ port: 80, speaks: mongo }]", "postgres"],
  ["tcp: [{ port: 80, speaks: redis, send: PING }]", "`speaks` together with"],
  ["logs: [{ matches: 'a(' }]", "regular expression"],
  ["logs: [{ matches: 'a|' }]", "nearly every line"],
  ["logs: [{ matches: '[ERROR] pool' }]", "nearly every line"],
  ["http: [{ port: 80, headers: { Authorization: Bearer $UNSET } }]", "UNSET is not set"],
  ["http: [{ url: 'http://a/?key=$UNSET' }]", "UNSET is not set"],
])("%s is refused", (line, cause) => {
  const { problem, cure } = refusal(sourceOf(web(line)));
  expect(`${problem} ${cure}`).toContain(cause);
});

test.each([
  ["Bearer $TOKEN", "Bearer ab$CD-efgh"],
  ["${TOKEN}", "ab$CD-efgh"],
  ["$$TOKEN", "$TOKEN"],
  ["pa$SWORD $2y$10$Abc $argon2id$v=19", "pa$SWORD $2y$10$Abc $argon2id$v=19"],
])("the header %s is sent as %s", (typed, sent) => {
  const { services } = load(web(`http: [{ port: 80, headers: { X-Key: '${typed}' } }]`), {
    TOKEN: "ab$CD-efgh",
  });
  expect(services[0].direct[0].headers).toEqual({ "X-Key": sent });
});

test("a URL takes a variable without braces, masks it, and keeps its own dollar signs", () => {
  const { services, secrets } = load(web("http: [{ url: 'http://a/$metadata?$top=1&k=$KEY' }]"), {
    KEY: "abcdefgh",
  });
  expect(services[0].http[0].url).toBe("http://a/$metadata?$top=1&k=abcdefgh");
  expect(secrets.map(({ value }) => value)).toContain("abcdefgh");
});

test("a direct check's header is a secret", () => {
  const { secrets } = load(web("http: [{ port: 80, headers: { Authorization: Bearer abcdefgh12 } }]"));
  expect(secrets.map(({ value }) => value)).toContain("abcdefgh12");
});

test("projects take settings, lend their services' names, and switch labels off", () => {
  const lines = [
    "projects: { blog: { allow: [start], attempts: 1 } }",
    "maintenance: [{ cron: '@daily', for: 1h, services: [blog/db] }]",
  ];
  expect(load(top(...lines))).toMatchObject({
    labelled: false,
    projects: [{ name: "blog", allow: [{ action: "start" }], attempts: 1 }],
  });
  expect(refusal(sourceOf(top("projects: { blog: { allow: [restrat] } }"))).cure).toContain("restart");
});
