import { describe, expect, test } from "vitest";
import { dueSlowLoop } from "../../../src/daemon/schedule.ts";
import { cureOf } from "../../../src/incident/journal.ts";
import { errorShapes, lessonOf } from "../../../src/incident/lessons.ts";
import { describeRule } from "../../../src/incident/rules.ts";
import { replay } from "../../../src/learn/approval.ts";
import { candidatesFrom } from "../../../src/learn/capture.ts";
import { patternsIn } from "../../../src/learn/patterns.ts";
import { entriesOf } from "../../../src/learn/promotion.ts";
import { emptyState } from "../../../src/model/state.ts";
import { NOW, policyOf, serviceOf } from "../../support/facts.ts";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const remedies = new Map([["flush", { where: "container", argv: ["true"], timeoutMs: 1 }]]);
const web = serviceOf({ remedies }, ["restart", "flush"]);
let count = 0;

const lesson = (tried: string[], curedBy?: string, rest = {}) => ({
  incident: `i${count++}`,
  service: "web",
  symptom: "http",
  reason: "",
  openedAtMs: NOW,
  closedAtMs: NOW,
  tried,
  curedBy,
  ...rest,
});
const cure = (rest = {}) => lesson(["restart", "restart", "flush"], "flush", rest);
const times = (n: number, make) => Array.from({ length: n }, (_, index) => make(index));

function states(lessons, { feedback = 0, services = [web], nowMs = NOW } = {}) {
  const candidates = candidatesFrom(lessons);
  const state = {
    ...emptyState(),
    rules: Object.fromEntries(candidates.map(({ id }) => [id, { feedback }])),
  };
  return entriesOf(candidates, [], policyOf({ services }), state, nowMs).map(
    ({ state, score }) => `${state} ${score}`,
  );
}

test.each([
  ["first-try cures teach nothing", times(5, () => lesson(["restart"], "restart")), {}, []],
  ["nor does a recovery that nobody can account for", times(5, () => lesson(["restart", "flush"])), {}, []],
  ["one cure makes a candidate", [cure()], {}, ["candidate 2"]],
  ["two cures are not enough", times(2, cure), {}, ["candidate 3"]],
  ["not even with praise", times(2, cure), { feedback: 2 }, ["candidate 5"]],
  ["three clean ones are", times(3, cure), {}, ["ready 4"]],
  ["unless a person doubts them", times(3, cure), { feedback: -1 }, ["candidate 3"]],
  [
    "a coincidence is not promoted",
    [...times(3, cure), ...times(2, () => lesson(["restart", "restart", "flush", "flush"]))],
    {},
    ["review 1"],
  ],
  [
    "nor a remedy that is rarely needed",
    times(3, () => [cure(), lesson(["restart"], "restart")]).flat(),
    {},
    ["candidate 1"],
  ],
  [
    "different errors are different lessons",
    times(3, (n) => cure({ evidence: { log: `shape${n}` } })),
    {},
    times(3, () => "candidate 2"),
  ],
  [
    "what only people could mend is to be escalated sooner",
    times(3, () => lesson(["restart", "restart"], undefined, { note: "x" })),
    {},
    ["ready 4"],
  ],
  ["a service that is gone marks it", times(3, cure), { services: [] }, ["review 4"]],
  ["so does a remedy that is gone", times(3, cure), { services: [serviceOf()] }, ["review 4"]],
  ["and long disuse", times(3, cure), { nowMs: NOW + 91 * DAY }, ["review 4"]],
])("%s", (_, lessons, context, expected) => {
  expect(states(lessons, context)).toEqual(expected);
});

test.each([
  ["the last remedy, when the checks then passed", {}, "flush"],
  [
    "nothing, when that remedy itself failed",
    { attempts: [{ action: "flush", outcome: "failed" }] },
    undefined,
  ],
  ["nothing, when heal had given up", { told: "it has had its tries" }, undefined],
  ["nothing, when it failed after the remedy and recovered later", { state: "open" }, undefined],
  ["nothing, when a deploy came between", { handled: true }, undefined],
])("a cure is credited to %s", (_, incident, expected) => {
  const closing = {
    state: "verifying",
    countFrom: 0,
    attempts: [{ action: "flush", outcome: "done" }],
    ...incident,
  };
  expect(lessonOf("web", "http", closing, cureOf(closing), NOW).curedBy).toBe(expected);
});

test("a rule names its failure in words that hold for every kind of check", () => {
  const rule = { when: { service: "db", symptom: "http" }, effect: { first: "flush" } };
  expect(describeRule(rule)).toBe("when db fails one of its checks, try flush first");
});

test("an error keeps its name across times and ids", () => {
  const nameOf = (log: string) => errorShapes(log, (text) => text)[0].name;
  expect(nameOf("Jan 1 03:00:01 ERROR cache entry a81f corrupt")).toBe(
    nameOf("Feb 22 14:10:59 ERROR cache entry 99b2 corrupt"),
  );
  expect(nameOf("ERROR cache corrupt")).not.toBe(nameOf("ERROR disk full"));
});

test("the replay refuses a rule that would have lost a cure", () => {
  const rule = {
    id: "r",
    version: 1,
    when: { service: "web", symptom: "http" },
    effect: { escalateAfter: 1 },
  };
  expect(replay(rule, web, policyOf(), [cure()], NOW)).toMatchObject({
    passed: false,
    detail: expect.stringContaining("1 action, 0 cured"),
  });
});

describe("patterns", () => {
  const at = (openedAtMs: number, rest = {}) => lesson([], undefined, { openedAtMs, ...rest });
  const scattered = (n: number) => NOW - n * 29 * HOUR;
  const release = { evidence: { imageId: "sha256:abc", createdAtMs: NOW - 4 * DAY } };
  test.each([
    [
      "three nights at three",
      times(3, (n) => at(NOW - n * DAY + n * 300_000)),
      NOW - 3 * DAY,
      [/web fails near 03:00 UTC/],
    ],
    ["one bad night", times(3, (n) => at(NOW - n * 60_000)), NOW - DAY, []],
    [
      "always after db",
      times(3, (n) => [at(scattered(n) - 60_000, { service: "db" }), at(scattered(n))]).flat(),
      NOW - 4 * DAY,
      [/web fails .* after db/],
    ],
    [
      "only since a release",
      times(3, (n) => at(scattered(2 - n), release)),
      NOW - 30 * DAY,
      [/only since the release/],
    ],
    [
      "since a release that is as old as the log",
      times(3, (n) => at(scattered(2 - n), release)),
      NOW - 4 * DAY,
      [],
    ],
  ])("%s", (_, lessons, sinceMs, expected) => {
    expect(patternsIn({ lessons, sinceMs }, NOW)).toEqual(
      expected.map((pattern) => expect.stringMatching(pattern)),
    );
  });
});

test("the daemon learns once a night, at two", () => {
  const local = (day: number, hour: number, minute = 0) => new Date(2030, 0, day, hour, minute).getTime();
  const due = (nowMs: number, learnedMs: number) =>
    dueSlowLoop(
      { loops: { smart: { finishedAtMs: [nowMs] }, learn: { finishedAtMs: [learnedMs] } } },
      900_000,
      local(1, 0),
      nowMs,
    );
  expect([
    due(local(2, 1, 59), local(1, 2)),
    due(local(2, 2), local(1, 2)),
    due(local(2, 9), local(2, 2, 1)),
  ]).toEqual([undefined, "learn", undefined]);
});
