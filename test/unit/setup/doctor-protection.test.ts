import { expect, test } from "vitest";
import { emptyState } from "../../../src/model/state.ts";
import { hangFindings } from "../../../src/setup/doctor/hangs.ts";
import { isRun } from "../../../src/setup/doctor/protection.ts";
import { containerOf, NOW, snapshotOf } from "../../support/facts.ts";
import { load, web } from "../config/policy-file.ts";

const CRON = [{ file: "/etc/cron.d/heal", active: true }];

test.each([
  ["nothing", [], [], undefined, false],
  ["a cron file", CRON, [], undefined, true],
  ["a cron file whose passes have stopped", CRON, [7320, 7260, 7200], undefined, false],
  ["a timer that is not enabled", [{ file: "heal-watch.service", active: false }], [], undefined, false],
  [
    "a daemon that is enabled and not started",
    [{ file: "heal-daemon.service", active: true }],
    [],
    undefined,
    false,
  ],
  ["a daemon that runs", [], [], "running", true],
  ["a daemon that has just stopped", [], [130, 70, 10], "stopped", false],
  ["a timer of the user's own", [], [130, 70, 10], undefined, true],
  ["three passes in a row", [], [3, 2, 1], undefined, false],
] as const)("whether heal is run, with %s", (_, installed, secondsAgo, daemon, expected) => {
  const state = emptyState();
  const finishedAtMs = secondsAgo.map((seconds) => NOW - seconds * 1000);
  if (finishedAtMs.length > 0) state.loops.watch = { finishedAtMs, failedSinceGood: 0 };
  expect(isRun([...installed], state, daemon && { state: daemon, atMs: NOW }, NOW)).toBe(expected);
});

const PUBLISHED = { ports: [{ hostIp: "", hostPort: 80, containerPort: 80, protocol: "tcp", fixed: true }] };
const api = (rest: string) => `\n  api: { container: api, ${rest} }`;

test.each([
  ["no check", web(), {}, true],
  ["a bare connection", web("tcp: [{ port: 80 }]"), {}, true],
  ["a log check", web("logs: [{ matches: fatal }]"), {}, true],
  ["a store's protocol", web("tcp: [{ port: 80, speaks: redis }]"), {}, false],
  ["a command", web("exec: [{ command: [alive] }]"), {}, false],
  ["a check label", web(), { labels: { "heal.http": ":80/" } }, false],
  ["a healthcheck", web(), { health: { status: "healthy", probes: [], retries: 1, needsMs: 0 } }, false],
  ["an end", web("one_shot: true"), {}, false],
  ["a service behind it", web() + api('behind: web, http: [{ url: "https://shop.example/" }]'), {}, false],
  ["another's URL on its port", web() + api('http: [{ url: "http://127.0.0.1/" }]'), PUBLISHED, false],
])("whether a hang goes unnoticed, with %s", (_, text, facts, unnoticed) => {
  const findings = hangFindings(load(text), snapshotOf([containerOf(facts as never)]));
  expect(findings.some((each) => each.text.includes("if web hung"))).toBe(unnoticed);
});
