import { expect, test } from "vitest";
import { type Finding, judge } from "../../../../src/checks/page/judgement.ts";
import type { Observation } from "../../../../src/checks/page/observation.ts";
import { isSettled, type Progress, progressOf, retakeAfterMs } from "../../../../src/checks/page/waiting.ts";
import { data, HEADER, judged, OPEN, SHOP, script, seen, subjectOf, thrown } from "./seen.ts";

const shop = seen(SHOP, { requests: [data("/items")] });
const missing = { requests: [script("/app.js", 404)] };
const throws = { errors: [thrown("TypeError: no")] };

test.for([
  ["blank, as its script is missing", shop, seen([], { ...missing, scheduled: true }), true, "release"],
  ["blank, as its script throws", shop, seen([], throws), true, "release"],
  ["the same with nothing to compare", undefined, seen([], missing), true, "release"],
  ["... and thrown", undefined, seen([], throws), true, "release"],
  ["... but a timer is running", undefined, seen([], { ...missing, scheduled: true }), false, undefined],
  ["blank, and the script was always missing", seen(SHOP, missing), seen([], missing), false, undefined],
  ["blank for no known cause", shop, seen([]), false, undefined],
  ["a gateway's error", shop, seen(["502 Bad Gateway"]), false, undefined],
  ["a default page", shop, seen(["It works!"]), true, "release"],
  ["a request that hangs", shop, seen(HEADER, { requests: [data("/items", OPEN)] }), false, undefined],
  ["a request that gives 500", shop, seen(HEADER, { requests: [data("/items", 500)] }), true, "request"],
  ["a request that gives 503", shop, seen(HEADER, { requests: [data("/items", 503)] }), true, "starting"],
] as const)(
  "a page that fails ends its take early only if it cannot recover: %s",
  ([, before, now, final, cause]) => {
    expect(judged(before, now)).toMatchObject({ verdict: "fail", final, cause });
  },
);

const fails = (times: number, cause?: Finding["cause"]): Finding[] =>
  Array(times).fill({ verdict: "fail", found: "", cause });
const fleeting: Finding = { verdict: "unknown", found: "", fleeting: true };

test.for([
  ["a pass stands", [{ verdict: "pass", found: "" }], 9000, undefined],
  ["one failure is retaken, even late", fails(1), -1, 0],
  ["two stand", fails(2, "release"), 9000, undefined],
  ["a request gets a third take, after a pause", fails(2, "request"), 9000, 2000],
  ["and no fourth", fails(3, "request"), 9000, undefined],
  ["a starting backend gets all its time", fails(5, "starting"), 1500, 1500],
  ["and no more", fails(5, "starting"), 0, undefined],
  ["a backend that fails now and then gets four, even late", fails(3, "flaky"), -1, 0],
  ["a change of network is retaken", [fleeting], 9000, 0],
  ["but not for ever", Array(4).fill(fleeting), 9000, undefined],
] as [string, Finding[], number, number | undefined][])("retakes: %s", ([, takes, leftMs, pauseMs]) => {
  expect(retakeAfterMs(takes, leftMs)).toBe(pauseMs);
});

const polling = (ms: number) => seen(SHOP, { requests: [data("/poll", { ...OPEN, ms })] });
const paging = (ms: number) =>
  seen(SHOP, { busy: true, requests: Array.from({ length: ms / 100 }, (_, n) => data(`/${"a".repeat(n)}`)) });

test.for([
  ["a quiet page, at the second look", undefined, () => shop, 100],
  ["one that has not yet asked for its data, after a lull", shop, () => seen(SHOP), 1000],
  ["a ticking timer, after a lull", undefined, () => seen(SHOP, { busy: true }), 1000],
  ["a request that may be slow, after two", undefined, polling, 1900],
  ["a known long poll, at once", polling(3000), polling, 100],
  ["ever new requests, at the longest wait", undefined, paging, 5000],
] as [string, Observation | undefined, (ms: number) => Observation, number][])(
  "a sound page's take ends: %s",
  ([, before, at, expectedMs]) => {
    const subject = subjectOf(before);
    let progress: Progress | undefined;
    let ms = -100;
    do {
      ms += 100;
      progress = progressOf(progress, judge(subject, at(ms)), at(ms), subject, 1 + ms);
    } while (!isSettled(progress, 1 + ms) && ms < 20_000);
    expect(ms).toBe(expectedMs);
  },
);
