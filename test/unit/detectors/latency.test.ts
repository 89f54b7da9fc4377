import { expect, test } from "vitest";
import { MINUTE } from "../../../src/model/time.ts";
import { latencyRise } from "../../../src/trends/detectors/latency.ts";
import { outcome, sampled } from "./sampled.ts";

const times = (count: number, value: number): number[] => Array(count).fill(value);
const withSpell = (samples: number) => [...times(100, 100), ...times(samples, 900), ...times(40, 100)];

test.each([
  ["three times the usual latency is a rise", [...times(8, 100), ...times(8, 300)], "reported"],
  ["less is not", [...times(8, 100), ...times(8, 299)], "quiet"],
  ["an hour and a half is a spell that may pass", [...times(8, 100), ...times(7, 900)], "quiet"],
  ["seven samples are no baseline", [...times(7, 100), ...times(8, 900)], "quiet"],
  ["a few milliseconds do not matter", [...times(8, 2), ...times(8, 51)], "quiet"],
  ["a service that was always slow is not slower", times(20, 5000), "quiet"],
  ["a rise that outlasts its baseline is still one", [...times(20, 100), ...times(40, 900)], "reported"],
  ["a dip does not end a rise", [...times(20, 100), ...times(8, 400), 250], "reported"],
  ["a recovery does", [...times(20, 100), ...times(8, 400), 150], "quiet"],
  ["a spell like an earlier one is the service's habit", [...withSpell(5), ...times(12, 900)], "quiet"],
  ["three times as long is not", [...withSpell(5), ...times(13, 900)], "reported"],
  ["nor is one that is far slower", [...withSpell(5), ...times(8, 3000)], "reported"],
  [
    "a gradual shift counts once it has arrived",
    [...times(40, 100), ...times(12, 220), ...times(4, 320)],
    "reported",
  ],
  ["no habit excuses five hours", [...withSpell(20), ...times(21, 900)], "reported"],
])("%s", (_, values, expected) => {
  expect(outcome(latencyRise(sampled(values)))).toBe(expected);
});

test("three slow samples are a spike, however far apart", () => {
  expect(latencyRise(sampled([...times(8, 100), ...times(3, 900)], 60 * MINUTE))).toBeUndefined();
});
