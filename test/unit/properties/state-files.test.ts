import fc from "fast-check";
import { expect, test } from "vitest";
import { hasCode } from "../../../src/model/error.ts";
import { emptyState } from "../../../src/model/state.ts";
import { GENESIS, intactEntry, parseEntry, sealEntry } from "../../../src/store/audit-entry.ts";
import { seal, unseal } from "../../../src/store/sealed.ts";
import { formatState, parseState } from "../../../src/store/state-file.ts";

const anyText = fc.string({ unit: "binary" });
const document = fc
  .dictionary(anyText, fc.jsonValue({ maxDepth: 2 }))
  .map((each) => JSON.parse(JSON.stringify(each)));
const damage = fc.record({ place: fc.nat(), removed: fc.nat(3), added: fc.uint8Array({ maxLength: 2 }) });

function damaged(
  bytes: Buffer,
  { place, removed, added }: { place: number; removed: number; added: Uint8Array },
) {
  const at = place % bytes.length;
  return Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
}

test("what is sealed comes back", () => {
  fc.assert(
    fc.property(document, (value) => void expect(unseal("swap", seal("swap", value), "f")).toEqual(value)),
  );
});

test("a damaged file gives what was sealed or nothing, unless it now claims a later version", () => {
  fc.assert(
    fc.property(document, damage, (value, how) => {
      const text = damaged(Buffer.from(seal("swap", value)), how).toString();
      try {
        expect(JSON.stringify(unseal("swap", text, "f") ?? value)).toBe(JSON.stringify(value));
      } catch (error) {
        if (!hasCode(error, "state-unusable")) throw error;
        expect(JSON.parse(text).v).toBeGreaterThan(1);
      }
    }),
    { numRuns: 500 },
  );
});

test("a file that heal did not write is no state", () => {
  const unsealed = document.map((state) => JSON.stringify({ v: 1, state }));
  fc.assert(
    fc.property(
      fc.oneof(anyText, fc.json(), unsealed),
      (text) => void expect(parseState(text, "f")).toBeUndefined(),
    ),
  );
});

test("the state comes back whatever its services are called, and a torn one never does", () => {
  const name = fc.oneof(anyText, fc.constantFrom("__proto__", "constructor", "1"));
  const record = fc.array(fc.nat()).map((repairsAtMs) => ({ memory: {}, repairsAtMs }));
  fc.assert(
    fc.property(fc.array(fc.tuple(name, record)), fc.array(anyText), fc.nat(), (services, advice, place) => {
      const state = { ...emptyState(), services: new Map(services), advice };
      const text = formatState(state);
      expect(parseState(text, "f")).toEqual(state);
      expect(parseState(text.slice(0, place % text.trimEnd().length), "f")).toBeUndefined();
    }),
  );
});

const auditRecord = fc.record({ kind: fc.constantFrom("intent", "notice"), text: anyText, data: document });

test("audit entries are one line each, come back, and form a chain", () => {
  fc.assert(
    fc.property(fc.array(auditRecord, { maxLength: 4 }), fc.nat(), (records, nowMs) => {
      let after = GENESIS;
      for (const record of records) {
        const { line, head } = sealEntry(record, after, nowMs);
        const stamp = { v: 1, at: new Date(nowMs).toISOString(), seq: after.seq + 1, prev: after.hash };
        expect(line.indexOf("\n")).toBe(line.length - 1);
        expect(intactEntry(line.subarray(0, -1))).toEqual({ ...record, ...stamp, hash: head.hash });
        after = head;
      }
    }),
  );
});

test("any change to an audit entry's bytes shows", () => {
  fc.assert(
    fc.property(auditRecord, damage, (record, how) => {
      const line = sealEntry(record, GENESIS, 0).line.subarray(0, -1);
      const changed = damaged(line, how);
      expect(intactEntry(changed) !== undefined).toBe(changed.equals(line));
    }),
    { numRuns: 500 },
  );
});

test("other bytes are no audit entry", () => {
  const bytes = fc.oneof(fc.uint8Array(), fc.json()).map((each) => Buffer.from(each));
  fc.assert(fc.property(bytes, (line) => void expect(parseEntry(line)).toBeUndefined()));
});
