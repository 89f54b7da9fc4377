import fc from "fast-check";
import { expect, test } from "vitest";
import { parseDuration } from "../../../src/config/duration.ts";
import { formatSpan } from "../../../src/model/time.ts";

const UNITS = [
  { ms: 86_400_000, names: ["d", "day", "days"] },
  { ms: 3_600_000, names: ["h", "hr", "hours"] },
  { ms: 60_000, names: ["m", "min", "minutes"] },
  { ms: 1000, names: ["s", "sec", "seconds"] },
  { ms: 1, names: ["ms", "msec", "milliseconds"] },
];
const gap = fc.constantFrom("", " ");
const parts = (minLength: number) =>
  fc
    .subarray(UNITS, { minLength })
    .chain((units) =>
      fc.tuple(
        ...units.map(({ ms, names }) =>
          fc
            .tuple(fc.nat(9999), gap, fc.constantFrom(...names), gap)
            .map((words) => ({ text: words.join(""), ms: words[0] * ms })),
        ),
      ),
    );
const textOf = (all: { text: string }[]) => all.map(({ text }) => text).join("");

test("parts in falling order add up", () => {
  fc.assert(
    fc.property(parts(1), (all) => {
      expect(parseDuration(textOf(all))).toBe(all.reduce((sum, { ms }) => sum + ms, 0));
    }),
  );
});

test("parts in rising order are refused", () => {
  fc.assert(
    fc.property(parts(2), (all) => void expect(parseDuration(textOf(all.toReversed()))).toBeUndefined()),
  );
});

test("a stray character anywhere is refused, never skipped", () => {
  fc.assert(
    fc.property(parts(1), fc.nat(), fc.constantFrom(..."-+,_Qx/"), (all, place, stray) => {
      const text = textOf(all);
      const at = place % (text.length + 1);
      expect(parseDuration(text.slice(0, at) + stray + text.slice(at))).toBeUndefined();
    }),
  );
});

test("any text gives nothing, or a whole number that is not negative", () => {
  const token = fc.constantFrom(..."0159.dhms -e", "9".repeat(20));
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: token, maxLength: 6 }), fc.string({ unit: "binary" })), (text) => {
      const ms = parseDuration(text) ?? 0;
      expect(Number.isSafeInteger(ms) && ms >= 0).toBe(true);
    }),
    { numRuns: 1000 },
  );
});

test("a span that heal prints can be read back, to within its smaller unit", () => {
  fc.assert(
    fc.property(fc.nat(), (ms) => {
      expect(Math.abs((parseDuration(formatSpan(ms)) ?? Number.NaN) - ms)).toBeLessThanOrEqual(500 + ms / 24);
    }),
  );
});
