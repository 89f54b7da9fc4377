import { expect, test } from "vitest";
import { MINUTE } from "../../../src/model/time.ts";
import { currentStretch } from "../../../src/trends/detectors/series.ts";
import { sampled } from "./sampled.ts";

test.each([
  ["nothing has no stretch", [], 0],
  ["45 minutes is no gap among quarter hours", [0, 15, 30, 75], 4],
  ["46 minutes is", [0, 15, 30, 76], 1],
  ["40 minutes is no gap among minutes", [0, 1, 2, 42], 4],
  ["41 minutes is", [0, 1, 2, 43, 44], 2],
  ["three hours is no gap among slow passes", [0, 120, 240, 420], 4],
  ["anything longer always is", [0, 181, 362], 1],
  ["a clock that steps back starts over", [0, 15, 14, 29], 2],
])("%s", (_, minutes, length) => {
  expect(currentStretch(minutes.map((minute) => ({ atMs: minute * MINUTE, value: 1 })))).toHaveLength(length);
});

test.each([
  ["a counter that falls was reset", "counter", [5, 9, 1, 1], 2],
  ["a gauge may fall", "gauge", [5, 9, 1, 1], 4],
  ["a value that is no number is left out", "gauge", [5, Number.NaN, 1], 2],
] as const)("%s", (_, kind, values, length) => {
  expect(currentStretch(sampled(values), kind)).toHaveLength(length);
});
