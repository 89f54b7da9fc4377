import { expect, test } from "vitest";
import { condense } from "../../../src/incident/condense.ts";

const plain = (text: string) => text;

test("150 kB of log become its distinct errors, with counts, in under 2 kB", () => {
  const lines = Array.from({ length: 2400 }, (_, n) => {
    const time = new Date(n * 61_000).toISOString();
    return n % 3
      ? `${time} GET /item/${n} 200 in ${n % 40}ms from 10.0.0.${n % 250}`
      : `${time} ERROR pool exhausted for request ${crypto.randomUUID()}`;
  });
  const log = [...lines, "panic: nil map"].join("\n");
  expect(log.length).toBeGreaterThan(150_000);
  expect(condense(log, plain).split("\n")).toEqual([
    "1× panic: nil map",
    expect.stringMatching(/^800× .*pool exhausted/),
  ]);
});

test("a flood of different errors is counted, not shown", () => {
  const word = (n: number) => [...String(n)].map((digit) => "äbcdefghij"[digit]).join("");
  const short = condense(
    Array.from({ length: 500 }, (_, n) => `error ${word(n)} ${"é".repeat(300)}`).join("\n"),
    plain,
  );
  expect(Buffer.byteLength(short)).toBeLessThan(1000);
  expect(short).toMatch(/and 49\d more distinct errors$/);
});

test("without errors, the last lines stand", () => {
  expect(condense("a\nb\nc\nd\ne\n", plain)).toBe("1× b\n1× c\n1× d\n1× e");
});
