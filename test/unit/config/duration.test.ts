import { expect, test } from "vitest";
import { parseDuration } from "../../../src/config/duration.ts";

test.each([
  ["500ms", 500],
  ["0s", 0],
  ["10s", 10_000],
  ["1.1s", 1100],
  ["1h30m", 5_400_000],
  ["1 hour 30 minutes", 5_400_000],
  ["1.5h", 5_400_000],
  ["2d", 172_800_000],
  ["1w", 604_800_000],
  ["10S", 10_000],
  ["2 Hours", 7_200_000],
  ["5 MIN", 300_000],
  ["500MS", 500],
  ["1H30M", 5_400_000],
  [" 5 min ", 300_000],
])("%j is %d ms", (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test.each([
  "",
  "5",
  "0",
  "s",
  "-5s",
  "5 mins oops",
  "1h30",
  "5m5m",
  "30s1h",
  "1M",
  "1 M",
  "1M 2D",
  "1,5h",
  "1e3s",
  "about 5s",
])("%j is no duration", (text) => {
  expect(parseDuration(text)).toBeUndefined();
});
