import fc from "fast-check";
import { expect, test } from "vitest";
import { numberIn } from "../../../src/model/number-text.ts";

const finite = fc.double({ noNaN: true, noDefaultInfinity: true }).map((number) => number + 0);
const labelValue = fc.string({ unit: fc.constantFrom(...'a"\\\n{}, =#', 'queue="a"'), maxLength: 4 });
const quote = (value: string) => `"${value.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n")}"`;
const sample = fc.record({
  name: fc.constantFrom("jobs", "jobs_total", "job"),
  queue: fc.oneof(fc.constant("a"), labelValue),
  other: labelValue,
  value: fc.integer(),
  ending: fc.constantFrom("", " 1700000000000", "\r", ' # {trace="1"} 5'),
});

test("a plain number is read as it was written", () => {
  fc.assert(fc.property(finite, (value) => void expect(numberIn(` ${value}\n`, {})).toEqual({ value })));
});

test("a metric is the sum of the samples with its name and labels", () => {
  fc.assert(
    fc.property(fc.array(sample, { minLength: 1 }), fc.boolean(), (samples, byLabel) => {
      const lines = samples.flatMap(({ name, queue, other, value, ending }) => [
        `# HELP ${name} 7`,
        `${name}{other=${quote(other)},queue=${quote(queue)}} ${value}${ending}`,
      ]);
      const wanted = samples[0]?.queue ?? "";
      const chosen = samples.filter(({ name, queue }) => name === "jobs" && (!byLabel || queue === wanted));
      expect(
        numberIn(lines.join("\n"), { metric: byLabel ? `jobs{queue=${quote(wanted)}}` : "jobs" }),
      ).toEqual(
        chosen.length > 0
          ? { value: chosen.reduce((sum, { value }) => sum + value, 0) }
          : { problem: expect.any(String) },
      );
    }),
    { numRuns: 500 },
  );
});

test("a sum of samples is a finite number or a problem", () => {
  const extreme = fc.constantFrom("NaN", "+Inf", "1e999", "1.7e308", "-1.7e308", "");
  fc.assert(
    fc.property(fc.array(fc.oneof(finite, extreme)), (values) => {
      const reading = numberIn(values.map((value) => `jobs ${value}`).join("\n"), { metric: "jobs" });
      expect("problem" in reading || Number.isFinite(reading.value)).toBe(true);
    }),
    { numRuns: 1000, examples: [[["1.7e308", "1.7e308"]]] },
  );
});

const path = fc.array(fc.oneof(fc.stringMatching(/^[a-z_]{1,6}$/), fc.nat(3)), {
  minLength: 1,
  maxLength: 4,
});
const nest = (keys: (string | number)[], leaf: unknown) =>
  JSON.stringify(
    keys.reduceRight(
      (inner, key) => (typeof key === "number" ? [...Array(key), inner] : { [key]: inner }),
      leaf,
    ),
  );
const written = (keys: (string | number)[]) =>
  keys.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");

test("a JSON path finds the number that lies there", () => {
  fc.assert(
    fc.property(path, finite, fc.boolean(), (keys, value, quoted) => {
      const text = nest(keys, quoted ? String(value) : value);
      expect(numberIn(text, { json: written(keys) })).toEqual({ value });
      expect(numberIn(text, { json: keys.join(".") })).toEqual({ value });
    }),
  );
});

test("what is not a number is a problem, never a zero", () => {
  const leaf = fc.constantFrom(null, false, true, "", " ", "0x10", "1 job", [], [1], {}, undefined);
  fc.assert(
    fc.property(path, leaf, (keys, value) => {
      expect(numberIn(nest(keys, value), { json: written(keys) })).toHaveProperty("problem");
    }),
  );
});

test("any answer gives a finite number or a problem", () => {
  const source = fc.oneof(
    fc.constant({}),
    fc.record({ json: fc.string() }),
    fc.record({ metric: fc.string() }),
  );
  fc.assert(
    fc.property(fc.oneof(fc.string({ unit: "binary" }), fc.json()), source, (text, where) => {
      const reading = numberIn(text, where);
      expect("problem" in reading || Number.isFinite(reading.value)).toBe(true);
    }),
  );
});
