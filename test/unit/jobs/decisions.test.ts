import { expect, test } from "vitest";
import {
  describeInvocation,
  invocationOf,
  invocationsIn,
  secretsOfCommand,
} from "../../../src/jobs/command-line.ts";
import { trimHistory } from "../../../src/jobs/registry.ts";
import { capRefusal } from "../../../src/jobs/second-opinion.ts";
import { judgeJob, type Sign } from "../../../src/jobs/verdict.ts";
import { scrubberOf } from "../../../src/model/secrets.ts";

const still = (stillMs: number): Sign => ({ what: "its output", stillMs });
const unread: Sign = { what: "its counter", problem: "refused" };

test.each([
  ["moves until the stall", 500, true, [still(99)], "moving", false],
  ["is stuck at the stall", 500, true, [still(100)], "stuck", true],
  ["moves while one sign does", 500, true, [still(400), still(0)], "moving", false],
  ["is never ended on a guess", 500, true, [still(400), unread], "stuck", false],
  ["is unknown with no sign", 999, false, [unread], "unknown", false],
  ["is ended at its limit with no wrapper", 1000, false, [still(0)], "limit", true],
  ["is left to its wrapper at the limit", 60_999, true, [still(0)], "moving", false],
  ["is ended when its wrapper is frozen", 61_000, true, [unread], "limit", true],
])("a job %s", (_name, ageMs, hasWrapper, signs, kind, end) => {
  const job = { limitMs: 1000, stallMs: 100, endWhenStuck: true };
  expect(judgeJob(job, { ageMs, hasWrapper, signs })).toMatchObject({ kind, end });
});

test.each([
  ["bash -euo pipefail a.sh /tmp/data", "a.sh"],
  ["env -u X A=1 nice -n 5 timeout 5m python3.12 -u -W ignore a.py", "a.py"],
  ["node --require pre.js a.js", "a.js"],
  ["deno run -A a.ts", "a.ts"],
  ["python3 -m json.tool /tmp/data", undefined],
  ["sh -ec true /tmp/data", undefined],
  ["flock -n /run/a.lock sh a.sh", "a.sh"],
  ["npx tsx a.ts", "a.ts"],
  ["uv run python a.py", "a.py"],
  ["uv run --with rich python a.py", "a.py"],
  ["gzip /tmp/data", undefined],
])("the script of `%s` is %s", (line, script) => {
  expect(invocationOf(line.split(" ")).script).toBe(script);
});

test.each([
  ["poetry config pypi-token.pypi s3cr3t", "poetry"],
  ["uv publish s3cr3t", "uv"],
  ["uv --quiet run python a.py s3cr3t", "python a.py"],
  ["deno eval login('s3cr3t')", "deno (inline code)"],
  ["python3 -clogin() s3cr3t", "python3 (inline code)"],
  ["perl -elogin() s3cr3t", "perl (inline code)"],
])("`%s` is stored as `%s`", (line, stored) => {
  expect(describeInvocation(invocationOf(line.split(" ")))).toBe(stored);
});

test.each([
  [["x", "--api-key", "s3cr3t"]],
  [["x", "--password=s3cr3t"]],
  [["mysql", "-ps3cr3t"]],
  [["curl", "-u", "me:s3cr3t"]],
  [["curl", "--user=me:s3cr3t"]],
  [["curl", "-ume:s3cr3t"]],
  [["curl", "-H", "Authorization: Bearer s3cr3t"]],
  [["psql", "postgres://me:s3cr3t@db/shop"]],
  [["sh", "-c", "DB_PASS=s3cr3t ./x"]],
])("the secret in %j is masked in output", (argv) => {
  const scrub = scrubberOf(secretsOfCommand(argv, { PWD: "/srv/shop" }));
  expect(scrub("s3cr3t in /srv/shop")).toBe("[secret] in /srv/shop");
});

test.each([
  [3, 0, 1, undefined],
  [4, 0, 0, "calls_per_hour is used up"],
  [0, 2, 1, undefined],
  [0, 2, 2, "it could exceed max_cost_per_run"],
  [3, 0, 2, "it could exceed max_cost_per_hour"],
])("after %i calls and %i spent in the run, a call for %i: %s", (calls, spent, cost, refusal) => {
  const model = { url: "", model: "", timeoutMs: 1, pricePerMillionTokens: 1 };
  const caps = { ...model, callsPerHour: 4, maxCostPerRun: 3, maxCostPerHour: 4 };
  expect(capRefusal(caps, Array(calls).fill({ atMs: 0, cost: 1 }), spent, cost)).toBe(refusal);
});

test("the history is bounded, and a frequent job does not push out a rare one", () => {
  expect(trimHistory([...Array(500).fill({ name: "often" }), { name: "rare" }])).toHaveLength(11);
  expect(trimHistory(Array.from({ length: 500 }, (_, n) => ({ name: `job${n}` })))).toHaveLength(100);
});

test("a shell string's `cd` is followed", () => {
  expect(invocationsIn(["sh", "-c", "cd /tmp && cd work && ./a.sh"]).at(-1)).toMatchObject({
    program: "./a.sh",
    folder: "/tmp/work",
  });
});
