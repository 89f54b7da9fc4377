import { expect, test } from "vitest";
import { HOUR, SECOND } from "../../../src/model/time.ts";
import { logFlood, oversizedLog } from "../../../src/trends/detectors/logs.ts";
import { GB, outcome, sampled } from "./sampled.ts";

test.each([
  ["20 a minute, twice, is a flood", sampled([300, 300]), "reported"],
  ["fewer is not", sampled([300, 299]), "quiet"],
  ["one burst is not", sampled([0, 3000]), "quiet"],
  ["one sample is not", sampled([3000]), "quiet"],
  ["a full read counts however long the interval", sampled([3000, 3000], 3 * HOUR), "reported"],
  ["fast passes add up to 300", sampled([100, 100, 100], SECOND), "reported"],
  ["but not to less", sampled([100, 100, 99], SECOND), "quiet"],
])("%s", (_, series, expected) => {
  expect(outcome(logFlood(series, "refused"))).toBe(expected);
});

test("the error is quoted on one line", () => {
  expect(logFlood(sampled([900, 900]), "too many\nrequests")?.sentence).toBe(
    'logged one error at least 1,800 times in 30 min: "too many requests"',
  );
});

test.each([
  [GB - 1, "quiet"],
  [GB, "reported"],
])("a log of %i bytes is %s", (bytes, expected) => {
  expect(outcome(oversizedLog(bytes))).toBe(expected);
});
