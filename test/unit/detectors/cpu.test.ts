import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../../src/model/time.ts";
import { cpuPinned, cpuThrottled } from "../../../src/trends/detectors/cpu.ts";
import { drawn, outcome, sampled } from "./sampled.ts";

const busy = (cores: number, count = 3, everyMs = 15 * MINUTE) =>
  drawn(count, (index) => (index * cores * everyMs) / SECOND, everyMs);

test.each([
  ["96% of the allowance is pinned", busy(1.92), 2, "CPU ran at 96% of its 2 cores for 30 min"],
  ["94% is not", busy(1.88), 2, undefined],
  ["one core of eight spins", busy(1), 8, "CPU ran at 100% of one core for 30 min"],
  ["a little more than one core is work", busy(1.06), 8, undefined],
  ["28 minutes is a burst", busy(2, 29, MINUTE), 2, undefined],
  ["one long interval is no trend", busy(2, 2, HOUR), 2, undefined],
  ["a reset starts over", sampled([0, 1800, 3600, 0, 1800]), 2, undefined],
])("%s", (_, series, cores, sentence) => {
  expect(cpuPinned(series, cores)?.sentence).toBe(sentence);
});

test.each([
  ["a quarter of the periods is throttling", [0, 25, 50], [0, 100, 200], "reported"],
  ["less is not", [0, 25, 49], [0, 100, 200], "quiet"],
  ["nor is a container without a quota", [0, 0, 0], [0, 0, 0], "quiet"],
  ["nor one interval since a reset", [50, 90, 0, 90], [100, 200, 0, 100], "quiet"],
])("%s", (_, throttled, periods, expected) => {
  expect(outcome(cpuThrottled(sampled(throttled), sampled(periods)))).toBe(expected);
});
