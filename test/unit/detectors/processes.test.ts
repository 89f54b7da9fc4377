import { expect, test } from "vitest";
import { processesNearLimit } from "../../../src/trends/detectors/processes.ts";
import { outcome, sampled } from "./sampled.ts";

test.each([
  ["89 of 100 is not near", [89, 89, 89], 100, "quiet"],
  ["90 is", [90, 90, 90], 100, "reported"],
  ["98 is urgent", [98, 98, 98], 100, "urgent"],
  ["one sample is no trend", [100], 100, "quiet"],
  ["no limit is never near", [5, 5, 5], 0, "quiet"],
])("%s", (_, values, limit, expected) => {
  expect(outcome(processesNearLimit(sampled(values), limit))).toBe(expected);
});
