import { beforeAll, describe, expect, test } from "vitest";
import { REGRESSIONS } from "./regressions.ts";
import { describeFailure, EXERCISES, withSimulation } from "./runner.mjs";

test("a fixed set of histories exercises everything and breaks no promise", async () => {
  const { failure, counts } = await withSimulation([], (search) => search({ seed: 1, histories: 400 }));
  expect(failure && describeFailure(failure)).toBeUndefined();
  expect(EXERCISES.filter((name) => !counts[name])).toEqual([]);
});

describe("what once broke a promise", () => {
  let results = [];
  beforeAll(async () => {
    const written = Object.values(REGRESSIONS).map((history) => ({ history }));
    results = await withSimulation([], (play) => play(written));
  }, 120_000);

  test.each(Object.keys(REGRESSIONS).map((name, index) => [name, index]))("%s", (_, index) => {
    expect(results[index].broken, describeFailure(results[index])).toEqual([]);
  });
});
