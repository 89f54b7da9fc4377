import { describe, expect, test } from "vitest";
import { parseListeners } from "../../../src/checks/listening.ts";
import { listeningPorts, probeDirectly, runChecks } from "../../../src/checks/run.ts";
import { HealError } from "../../../src/model/error.ts";
import { freshContainer, probe, toolsOf } from "../../support/checks.ts";
import { closedPort, secureSite, site, socketServer } from "./servers.ts";

const ok = (_, response) => response.end("ok");

test("a URL is asked once, and a direct check of each container, with that container's own labels", async () => {
  const port = await site(ok);
  const check = { headers: {}, timeoutMs: 10_000 };
  const service = {
    http: [{ ...check, url: `http://127.0.0.1:${port}/` }],
    direct: [
      { ...check, kind: "http", port, path: "/" },
      { ...check, kind: "tcp", port, labelled: true },
    ],
  };
  const replicas = [
    freshContainer({ id: "a" }),
    freshContainer({ id: "b", labels: { "heal.tcp": `${port}` } }),
  ];
  const results = await runChecks(
    service,
    replicas,
    toolsOf({}, () => 7),
  );
  expect(
    results.map(({ kind, containerId, verdict, sentAtMs }) => [kind, containerId, verdict, sentAtMs]),
  ).toEqual([
    ["url", undefined, "pass", 7],
    ["http", "a", "pass", 7],
    ["http", "b", "pass", 7],
    ["tcp", "b", "pass", 7],
  ]);
});

describe("a container's own address", () => {
  test("that heal cannot reach is unknown, with the reason", async () => {
    const tools = toolsOf({ reach: async () => ({ problem: "the engine is rootless", cure: "" }) });
    for (const kind of ["http", "tcp"]) {
      const result = await probe({ kind, port: 80 }, { tools });
      expect(result).toMatchObject({ verdict: "unknown", detail: expect.stringContaining("rootless") });
    }
  });

  test("fails where nothing listens", async () => {
    const port = await closedPort();
    for (const kind of ["http", "tcp"])
      expect(await probe({ kind, port })).toMatchObject({ verdict: "fail", stage: "connect", port });
  });

  test("passes where the server listens on only the second one", async () => {
    const tools = toolsOf({ reach: async () => ({ ips: ["127.0.0.2", "127.0.0.1"] }) });
    expect(await probe({ kind: "http", port: await site(ok) }, { tools })).toMatchObject({ verdict: "pass" });
  });
});

describe("HTTP at a port", () => {
  test.each([
    ["/login", "pass"],
    ["https://localhost/", "unknown"],
    ["http://shop.example/", "unknown"],
  ])("takes a redirect to %s as %s", async (location, verdict) => {
    const port = await site(({ url }, response) =>
      url === "/login" ? response.end() : response.writeHead(302, { location }).end(),
    );
    expect(await probe({ kind: "http", port })).toMatchObject({ verdict });
  });

  test("finds out that the port wants TLS", async () => {
    const { port } = await secureSite(ok);
    expect(await probe({ kind: "http", port, contains: "ok" })).toMatchObject({ verdict: "pass" });
  });

  test("repeats a URL check's request past its proxy", async () => {
    const port = await site(({ url, headers }, response) =>
      response
        .writeHead(418)
        .end([url, headers.host, headers["x-key"], headers["x-forwarded-proto"]].join(" ")),
    );
    const check = {
      url: "https://shop.invalid/api?a=1",
      address: { ip: "127.0.0.1", port: await closedPort() },
      tls: { verify: false },
      headers: { "X-Key": "k" },
      status: [418],
      contains: "/api?a=1 shop.invalid k https",
      timeoutMs: 10_000,
    };
    const result = await probeDirectly(check, freshContainer({ id: "a" }), port, toolsOf());
    expect(result).toMatchObject({ kind: "http", containerId: "a", verdict: "pass", status: 418, port });
  });
});

test.each([
  ["a connection is enough", () => {}, {}, "pass"],
  ["the expected answer passes", (s) => s.pipe(s), { send: "ping\n", expect: "ping" }, "pass"],
  ["a greeting needs nothing sent", (s) => s.write("220 mail"), { expect: "220" }, "pass"],
  ["any answer passes without expect", (s) => s.pipe(s), { send: "x" }, "pass"],
  ["another answer fails", (s) => s.end("421 no"), { expect: "220" }, "fail"],
  ["silence fails", () => {}, { expect: "220", timeoutMs: 200 }, "fail"],
  ["a flood is cut short", (s) => s.write(Buffer.alloc(5_000_000)), { expect: "220" }, "unknown"],
  ["a store that hangs up fails", (s) => s.destroy(), { speaks: "redis" }, "fail"],
  ...["postgres", "mysql", "redis"].map((speaks) => [
    `another protocol than ${speaks} is the check's fault`,
    (s) => s.write("HTTP/1.1 400 Bad Request\r\n\r\n"),
    { speaks },
    "unknown",
  ]),
])("TCP: %s", async (_, serve, check, verdict) => {
  expect(await probe({ kind: "tcp", port: await socketServer(serve), ...check })).toMatchObject({ verdict });
});

describe("a command", () => {
  const check = { kind: "exec", command: ["alive"] };
  const exited = (exitCode, output = "") => ({ kind: "exited", exitCode, output });
  test.each([
    [exited(0), "pass"],
    [exited(1, "stale\n"), "fail"],
    [exited(127), "unknown"],
    [{ kind: "ended" }, "fail"],
  ])("that gives %j is %s", async (result, verdict) => {
    expect(await probe(check, { tools: toolsOf({ exec: async () => result }) })).toMatchObject({ verdict });
  });

  test("that the engine refuses is unknown", async () => {
    const exec = () => Promise.reject(new HealError("engine-forbidden", "Forbidden.", "Set EXEC=1."));
    const result = await probe(check, { tools: toolsOf({ exec }) });
    expect(result).toMatchObject({ verdict: "unknown", detail: expect.stringContaining("EXEC=1") });
  });

  test("shows its output without the container's secrets", async () => {
    const container = freshContainer({ secrets: [{ value: "hunter2222", mask: "[secret]" }] });
    const tools = toolsOf({ exec: async () => exited(1, "cannot use hunter2222") });
    expect((await probe(check, { container, tools })).detail).toMatch(/with 1: cannot use \[secret\]$/);
  });

  test("that cannot be ended is not started again at every probe", async () => {
    let [started, nowMs] = [0, 0];
    const tools = toolsOf({ exec: async () => ++started && { kind: "still-running" } }, () => nowMs);
    const container = freshContainer();
    for (; nowMs <= 60_000; nowMs += 5000)
      expect(await probe(check, { container, tools })).toMatchObject({ verdict: "fail", timedOut: true });
    expect(started).toBe(2);
  });
});

describe("a log", () => {
  const check = {
    kind: "logs",
    matches: { source: "pool exhausted", flags: "" },
    times: 3,
    withinMs: 60_000,
  };
  const bad = (...seconds) => seconds.map((s) => ({ atMs: s * 1000, text: "\x1b[31mpool\x1b[0m exhausted" }));
  const logOf = (lines, nowMs) =>
    toolsOf(
      { logLines: async (_, afterMs) => lines.filter(({ atMs }) => atMs > afterMs && atMs <= nowMs) },
      () => nowMs,
    );

  test.each([
    ["fails at the third line", bad(50, 60, 70), {}, {}, "fail"],
    ["passes with two", [...bad(60, 70), { atMs: 80_000, text: "fine" }], {}, {}, "pass"],
    ["forgets what is older than `within`", bad(40, 60, 70), {}, {}, "pass"],
    ["leaves out an earlier run", bad(50, 60, 70), { startedAtMs: 55_000 }, {}, "pass"],
    ["leaves out what came before a remedy", bad(50, 60, 70), {}, { sinceMs: 55_000 }, "pass"],
  ])("%s", async (_, lines, container, options, verdict) => {
    const result = await probe(check, {
      container: freshContainer(container),
      tools: logOf(lines, 100_000),
      options,
    });
    expect(result).toMatchObject({ verdict });
  });

  test("counts each line once across probes, also when the engine no longer shows it", async () => {
    const container = freshContainer();
    const verdicts = [];
    for (const [second, lines] of [
      [100, bad(98, 99)],
      [105, bad(98, 99)],
      [110, bad(108)],
      [159, []],
    ])
      verdicts.push((await probe(check, { container, tools: logOf(lines, second * 1000) })).verdict);
    expect(verdicts).toEqual(["pass", "pass", "fail", "pass"]);
  });

  test("that cannot be read is unknown", async () => {
    expect(await probe(check, { tools: toolsOf({ logLines: async () => undefined }) })).toMatchObject({
      verdict: "unknown",
    });
  });

  test("is unknown under a pattern that would never end, which then rests", async () => {
    let reads = 0;
    const tools = toolsOf({
      logLines: async () => ++reads && [{ atMs: Date.now(), text: `${"a".repeat(80)}!` }],
    });
    const slow = { ...check, matches: { source: "(a+)+$", flags: "" } };
    for (const _ of [1, 2]) expect(await probe(slow, { tools })).toMatchObject({ verdict: "unknown" });
    expect(reads).toBe(1);
  });
});

test("the kernel's table gives what listens, and where", () => {
  const row = (address, state, inode) =>
    `   0: ${address} 00000000:0000 ${state} 00000000:00000000 00:00000000 00000000     0        0 ${inode} 1 0 100\n`;
  const table =
    row("0100007F:1F90", "0A", 1) +
    row("020011AC:D431", "01", 2) +
    row(`${"0".repeat(32)}:0050`, "0A", 3) +
    row("00000000000000000000000001000000:0051", "0A", 4) +
    row("0000000000000000FFFF0000020011AC:0052", "0A", 5);
  expect(parseListeners(table)).toEqual([
    { ip: "127.0.0.1", port: 8080, everywhere: false, inode: "1" },
    { ip: "::", port: 80, everywhere: true, inode: "3" },
    { ip: "::1", port: 81, everywhere: false, inode: "4" },
    { ip: "172.17.0.2", port: 82, everywhere: false, inode: "5" },
  ]);
});

test("a process that is not the container's is not asked for its ports", async () => {
  await site(ok);
  expect(await listeningPorts(freshContainer({ pid: process.pid, exposedPorts: [443, 80] }))).toEqual([
    80, 443,
  ]);
});
