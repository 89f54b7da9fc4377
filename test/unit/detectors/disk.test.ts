import { expect, test } from "vitest";
import { diskFilling } from "../../../src/trends/detectors/disk.ts";
import { drawn, everFound, GB, outcome, sampled } from "./sampled.ts";

test.each([
  ["89% is not nearly full", sampled([89 * GB]), 100 * GB, "quiet"],
  ["90% is", sampled([90 * GB]), 100 * GB, "reported"],
  ["98% with 2 GB free is urgent", sampled([98 * GB]), 100 * GB, "urgent"],
  ["98% of a large disk is not", sampled([980 * GB]), 1000 * GB, "reported"],
  ["full in four hours is reported", drawn(41, (index) => (44 + index) * GB), 100 * GB, "reported"],
  ["full in under two is urgent", drawn(41, (index) => (53 + index) * GB), 100 * GB, "urgent"],
  ["no capacity is unknown, not full", sampled([0, 0]), 0, "quiet"],
])("%s", (_, series, capacity, expected) => {
  expect(outcome(diskFilling(series, capacity, "space"))).toBe(expected);
});

test("a nightly backup that is deleted again is not filling the disk", () => {
  const series = drawn(288, (index) => (index % 96 < 16 ? 50 + 3 * Math.min(8, index % 96) : 50) * GB);
  expect(everFound(series, (seen) => diskFilling(seen, 100 * GB, "space"))).toBe(false);
});

test("inodes are counted, not weighed", () => {
  expect(diskFilling(sampled([950_000]), 1_000_000, "inodes")?.sentence).toBe(
    "inodes are 95% used with 50,000 free",
  );
});
