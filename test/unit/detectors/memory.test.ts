import { expect, test } from "vitest";
import { DAY, MINUTE, SECOND } from "../../../src/model/time.ts";
import { memoryLeak, memoryNearLimit } from "../../../src/trends/detectors/memory.ts";
import { drawn, everFound, MB, outcome, sampled } from "./sampled.ts";

test.each([
  ["just under 90% is not near the limit", [899, 899, 899], "quiet"],
  ["90% three times is", [900, 900, 900], "reported"],
  ["twice is a peak", [500, 990, 990], "quiet"],
  ["just under 98% wakes nobody", [979, 979, 979], "reported"],
  ["98% twice does", [900, 980, 980], "urgent"],
])("%s", (_, values, expected) => {
  expect(outcome(memoryNearLimit(sampled(values), 1000))).toBe(expected);
});

test("a leak is explained with its rate, its age and the time left", () => {
  const series = drawn(13, (index) => (307 + (41 * index) / 4) * MB);
  expect(memoryLeak(series, 512 * MB)?.sentence).toBe(
    "memory grew 41 MB/h for 3 h and reaches its limit in about 2 h",
  );
});

const rising = (count: number, samplesLeft: number, everyMs?: number) =>
  drawn(count, (index) => 1000 - samplesLeft - (count - 1 - index), everyMs);

test.each([
  ["five samples are no trend", rising(5, 1), "quiet"],
  ["six are", rising(6, 1), "urgent"],
  ["exhaustion in under two hours is urgent", rising(41, 7), "urgent"],
  ["in over two hours it is not", rising(41, 9), "reported"],
  ["ten hours of growth foretell under five", rising(41, 19), "reported"],
  ["but not over five", rising(41, 21), "quiet"],
  ["three days of growth foretell six", rising(288, 6 * 96), "reported"],
  ["but not eight", rising(288, 8 * 96), "quiet"],
  ["a minute of growth foretells under two", rising(31, 59, 2 * SECOND), "urgent"],
  ["but not over two", rising(31, 61, 2 * SECOND), "quiet"],
  ["nine seconds foretell nothing", rising(10, 5, SECOND), "quiet"],
  ["growth before a gap is forgotten", [...rising(41, 7), { atMs: DAY, value: 994 }], "quiet"],
])("%s", (_, series, expected) => {
  expect(outcome(memoryLeak(series, 1000))).toBe(expected);
});

const saw = (index: number) => (index % 5) * 60;
const day = (index: number) => 120 * Math.sin((2 * Math.PI * index) / 96);

test.each([
  ["a warm-up", (index) => 850 - 700 * Math.exp(-index / 8), false],
  ["a daily cycle", (index) => 600 + day(index), false],
  ["a garbage collector's sawtooth", (index) => 600 + saw(index), false],
  ["a step", (index) => (index < 50 ? 300 : 880), false],
  ["a spike", (index) => (index % 40 > 37 ? 950 : 300), false],
  ["a leak under a sawtooth", (index) => 200 + saw(index) + 5 * index, true],
  ["a leak under a daily cycle", (index) => 300 + day(index) + 3 * index, true],
  ["a leak after a spike", (index) => (index === 3 ? 995 : 200 + 20 * Math.max(0, index - 50)), true],
])("%s, pass by pass", (_, valueAt, isLeak) => {
  const series = drawn(288, valueAt);
  const end = series.findIndex(({ value }) => value >= 1000);
  expect(everFound(end < 0 ? series : series.slice(0, end), (seen) => memoryLeak(seen, 1000))).toBe(isLeak);
});

test("a leak is no longer reported once the memory is given back", () => {
  expect(memoryLeak([...rising(41, 7), { atMs: 41 * 15 * MINUTE, value: 300 }], 1000)).toBeUndefined();
});
