import { expect, test } from "vitest";
import { OutputMeter } from "../../../src/jobs/output-meter.ts";
import { scrubberOf } from "../../../src/model/secrets.ts";

const at = (n: number): string => new Date(1_900_000_000_000 + n * 1234).toISOString();
const scrub = scrubberOf([{ value: "hunter2-hunter2", mask: "[secret]" }]);

const cases: [string, (n: number) => string, boolean][] = [
  ["numbered items", (n) => `${at(n)} processed item ${n}\n`, true],
  ["a tally that mentions errors", (n) => `${n} done, 0 errors, failed=2\n`, true],
  ["a bar that redraws itself", (n) => `\r${n}% [===>  ]`, true],
  [
    "days that it works through",
    (n) => `backfilled ${new Date(n * 86_400_000).toISOString().slice(0, 10)}\n`,
    true,
  ],
  ["ten-digit ids", (n) => `saved order ${1_000_000_000 + n}\n`, true],
  ["paths that mention errors", (n) => `fetched https://shop.example/docs/error-handling/${n}\n`, true],
  ["the present time in seconds", (n) => `${Math.floor(Date.now() / 1000) + n} waiting\n`, false],
  ["a row of dots", () => ".", true],
  ["data with no lines", () => "x".repeat(5000), true],
  ["one error with changing numbers", (n) => `${at(n)} request ${n} failed\n`, false],
  ["one error with changing words", (n) => `too many requests: /${"ab".repeat(n)}\n`, false],
  ["retries", (n) => `got HTTP 429\nretrying in ${n}s\n`, false],
  ["a stack trace", (n) => `${at(n)} Error: no\n    at fetch (crawl.js:12:7)\n`, false],
  ["one line with changing timestamps", (n) => `${at(n)} waiting for the lock\n`, false],
  ["blank lines", () => "\n", false],
];
test.each(cases)("progress from %s", (_name, output, expected) => {
  const meter = new OutputMeter();
  const see = meter.stream();
  const moved = [0, 20].map((from) => {
    for (let n = from; n < from + 20; n++) see(Buffer.from(output(n)));
    return meter.moved();
  });
  expect(moved[1]).toBe(expected);
});

test('"too many requests" 67,251 times, split anywhere by a buffer, is no progress', () => {
  const meter = new OutputMeter();
  const see = meter.stream();
  const flood = Buffer.from(
    Array.from({ length: 67_251 }, (_, n) => `${at(n)} too many requests\n`).join(""),
  );
  for (let from = 0; from < flood.length; from += 4096) see(flood.subarray(from, from + 4096));
  expect(meter.moved()).toBe(false);
  expect(meter.excerpt(scrub)).toBe(`67251× ${at(67_250)} too many requests`);
  see(Buffer.from("processed item 4711\n"));
  expect(meter.moved()).toBe(true);
});

test("what it remembers is bounded", () => {
  const meter = new OutputMeter();
  const see = meter.stream();
  for (let n = 0; n < 5000; n++) {
    see(Buffer.from(`item ${n}\n`));
    meter.moved();
  }
  see(Buffer.from("item 4999\n"));
  expect(meter.moved()).toBe(false);
  see(Buffer.from("item 0\n"));
  expect(meter.moved()).toBe(true);
});

test("no part of a secret is left where a long line is cut", () => {
  const meter = new OutputMeter();
  const see = meter.stream();
  for (const part of [
    `error ${"x".repeat(2000)} hunter2-`,
    "hunter2 failed\n",
    "login hunter2-hunter2 refused\n",
  ])
    see(Buffer.from(part));
  expect(meter.excerpt(scrub)).toBe("1× login [secret] refused");
});
