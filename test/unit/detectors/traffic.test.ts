import { expect, test } from "vitest";
import { errorRate, flapping } from "../../../src/trends/detectors/traffic.ts";
import { outcome, sampled } from "./sampled.ts";

const times = (count: number, value: number): number[] => Array(count).fill(value);

test.each([
  ["six upsets are flapping", [2, 0, 2, 2], "reported"],
  ["five are not", [2, 0, 2, 1], "quiet"],
  ["nor is one bad sample", [0, 9], "quiet"],
  ["upsets count for two hours", [3, 3, ...times(6, 0)], "reported"],
  ["and no longer", [3, 3, ...times(7, 0)], "quiet"],
])("%s", (_, values, expected) => {
  expect(outcome(flapping(sampled(values)))).toBe(expected);
});

test.each([
  ["a tenth of the probes failing is a rise", [...times(8, 0), 1, 1, 1, 1], "reported"],
  ["less is not", [...times(8, 0), 1, 1, 1, 0], "quiet"],
  ["one short outage is no rate", [...times(11, 0), 10], "quiet"],
  ["a service that always missed is no worse", times(12, 2), "quiet"],
  ["until it misses far more", [...times(8, 2), ...times(4, 7)], "reported"],
  ["two samples hold no baseline", [5, 5], "quiet"],
])("%s", (_, misses, expected) => {
  expect(outcome(errorRate(sampled(misses), sampled(times(misses.length, 10))))).toBe(expected);
});
