import fc from "fast-check";
import { expect, test } from "vitest";
import { interpolate } from "../../../src/config/variables.ts";

const tricky = fc.string({ unit: fc.constantFrom("$", "{", "}", "${", "${A}", ":-", "$&", "A", "é", "\n") });
const name = fc.oneof(fc.stringMatching(/^[A-Za-z_]\w{0,8}$/), fc.constantFrom("constructor", "__proto__"));
const plain = fc.string().map((text) => text.replace(/[$}]/g, ""));

test("text with no reference stays as it is", () => {
  fc.assert(
    fc.property(tricky, (any) => {
      const text = any.replace(/\$\{+/g, "$ ");
      expect(interpolate(text, { A: "a" })).toEqual({ text, used: new Map(), faults: [] });
    }),
  );
});

test("any text can be written by escaping it", () => {
  fc.assert(
    fc.property(tricky, (text) => {
      const escaped = text.replaceAll("${", () => "$${");
      expect(interpolate(escaped, { A: "a" })).toEqual({ text, used: new Map(), faults: [] });
    }),
    { numRuns: 500 },
  );
});

test("a value goes in as it is, is never read again, and is noted for scrubbing", () => {
  fc.assert(
    fc.property(plain, name, tricky.filter(Boolean), plain, (before, key, value, after) => {
      expect(interpolate(`${before}\${${key}}${after}`, { A: "a", [key]: value })).toEqual({
        text: before + value + after,
        used: new Map([[key, value]]),
        faults: [],
      });
    }),
  );
});

test("an unset or empty variable gives its default, and is a fault without one", () => {
  fc.assert(
    fc.property(name, plain, fc.boolean(), (key, fallback, isEmpty) => {
      const env = isEmpty ? { [key]: "" } : {};
      expect(interpolate(`\${${key}:-${fallback}}`, env)).toMatchObject({ text: fallback, faults: [] });
      expect(interpolate(`\${${key}}`, env).faults).toHaveLength(1);
    }),
  );
});

test("a reference that is never closed is a fault", () => {
  fc.assert(
    fc.property(plain, plain, (before, after) => {
      expect(interpolate(`${before}\${${after}`, {}).faults).toHaveLength(1);
    }),
  );
});
