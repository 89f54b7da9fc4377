import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../../src/model/time.ts";
import { judgeBound, judgeQueue } from "../../../src/trends/detectors/signals.ts";
import { sampled } from "./sampled.ts";

test.each([
  ["no samples decide nothing", sampled([]), "undecided"],
  ["one sample is no trend", sampled([11]), "undecided"],
  ["a timer's jitter is allowed for", sampled([11, 11], 15 * MINUTE - 2 * SECOND), "found"],
  ["a minute is more than jitter", sampled([11, 11], 14 * MINUTE), "undecided"],
  ["the upper bound itself is within", sampled([11, 11, 10]), "clear"],
  ["so is the lower", sampled([1, 1, 2]), "clear"],
  ["below counts too", sampled([1, 1]), "found"],
  ["a good sample starts over", sampled([11, 5, 11]), "undecided"],
  ["so does a gap", sampled([11, 11], 4 * HOUR), "undecided"],
])("%s", (_, series, verdict) => {
  expect(judgeBound(series, { above: 10, below: 2 }, 15 * MINUTE).verdict).toBe(verdict);
});

test("values are shown as the caller asks", () => {
  expect(judgeBound(sampled([95, 97]), { above: 90 }, MINUTE, (value) => `${value}%`).sentence).toBe(
    "is 97% and has been above 90% for 15m",
  );
});

test.each([
  ["a backlog whose counter stands still is blocked", [5, 6, 7], [9, 9, 9], "found"],
  ["but not before its time", [5, 6, 7], [8, 9, 9], "undecided"],
  ["a deep queue that moves is left", [9000, 9500, 9900], [9, 9, 10], "clear"],
  ["an empty queue needs no progress", [5, 5, 0], [9, 9, 9], "clear"],
  ["idle time is not counted", [0, 5, 5], [9, 9, 9], "undecided"],
  ["a reset is no progress", [5, 5, 5], [9, 9, 0], "undecided"],
  ["and starts over", [5, 5, 5, 5], [9, 0, 0, 0], "found"],
])("%s", (_, backlog, progress, verdict) => {
  expect(judgeQueue(sampled(backlog), sampled(progress), 30 * MINUTE).verdict).toBe(verdict);
});
