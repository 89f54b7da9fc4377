import { appendFileSync, statSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import type { AuditRecord } from "../../../src/model/audit.ts";
import { AuditLog } from "../../../src/store/audit.ts";
import { sealEntry } from "../../../src/store/audit-entry.ts";
import { followAudit, readAudit, readAuditBackwards } from "../../../src/store/audit-read.ts";
import { verifyAudit } from "../../../src/store/audit-verify.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { scratchDirectory } from "./support/harness.ts";

const FIRST = "audit/000000000001.jsonl";
const MIDDLE = "audit/000000000005.jsonl";
const LAST = "audit/000000000009.jsonl";
const HEAD = "audit-head.json";

const notes = (count: number, text = "hello"): AuditRecord[] => Array(count).fill({ kind: "notice", text });

/** Eleven entries, four to a segment. */
function filled(segments = 40) {
  const directory = scratchDirectory();
  const log = new AuditLog(directory, { segmentBytes: 1000, segments });
  log.append(notes(11), 0);
  return { directory, log };
}

type Tamper = (directory: StateDirectory) => void;

const text =
  (name: string, change: (text: string) => string): Tamper =>
  (directory) =>
    directory.write(name, change(directory.read(name) ?? ""));
const keep = (name: string, order: number[]) =>
  text(name, (all) => order.map((line) => `${all.split("\n")[line - 1]}\n`).join(""));
const remove =
  (...names: string[]): Tamper =>
  (directory) => {
    for (const name of names) directory.remove(name);
  };
const reseal = (name: string, line: number) =>
  text(name, (all) => {
    const old = all.split("\n")[line - 1] ?? "";
    const { seq, prev } = JSON.parse(old);
    const forged = sealEntry({ kind: "notice", text: "forged" }, { seq: seq - 1, hash: prev }, 0);
    return all.replace(`${old}\n`, forged.line.toString());
  });

describe("tampering is named, does not stop appends, and is not hidden by them", () => {
  test.each<[string, Tamper, RegExp]>([
    ["an edit", text(MIDDLE, (all) => all.replace("hello", "jello")), /05.jsonl, line 1: entry 5 was edited/],
    ["added space", text(FIRST, (all) => all.replace(",", ", ")), /01.jsonl, line 1: entry 1 was edited/],
    ["an edit with a new hash", reseal(MIDDLE, 2), /05.jsonl, line 2: entry 6 was edited/],
    ["the newest entry with a new hash", reseal(LAST, 3), /09.jsonl, line 3: entry 11 was edited/],
    ["a removed entry", keep(MIDDLE, [1, 3, 4]), /05.jsonl, line 2: entry 6 was removed/],
    ["the first entry removed", keep(FIRST, [2, 3, 4]), /01.jsonl, line 1: entry 1 was removed/],
    ["the newest entry removed", keep(LAST, [1, 2]), /09.jsonl, line 2: entry 11 was removed/],
    ["the newest entry cut short", text(LAST, (all) => all.slice(0, -20)), /line 2: entry 11 was removed/],
    ["swapped entries", keep(MIDDLE, [1, 3, 2, 4]), /05.jsonl, line 2: entry 6 was reordered/],
    ["a repeated entry", keep(LAST, [1, 2, 3, 3]), /09.jsonl, line 4: entry 11 was reordered or repeated/],
    ["garbage at the end", text(LAST, (all) => `${all}garbage\n`), /09.jsonl, line 4: entry 12 was due/],
    ["the first segment removed", remove(FIRST), /05.jsonl, line 1: entries 1 to 4 were removed/],
    ["a middle segment removed", remove(MIDDLE), /09.jsonl, line 1: entries 5 to 8 were removed/],
    ["the newest segment removed", remove(LAST), /05.jsonl, line 4: entries 9 to 11 were removed/],
    ["the folder removed", remove("audit"), /audit: entries 1 to 11 were removed/],
    ["the newest segment and the head removed", remove(LAST, HEAD), /audit-head.json was removed/],
    ["a damaged head", text(HEAD, () => "{"), /audit-head.json was removed or damaged/],
  ])("%s", (_, tamper, problem) => {
    const { directory, log } = filled();
    tamper(directory);
    expect(verifyAudit(directory)).toEqual({ ok: false, problem: expect.stringMatching(problem) });
    const head = log.append(notes(6, "later"), 0);
    const [newest] = readAuditBackwards(directory);
    expect(newest).toMatchObject({ ...head, text: "later" });
    expect(verifyAudit(directory).ok).toBe(false);
  });
});

describe("a crash is not tampering", () => {
  test.each<[string, (line: string) => string, boolean, number]>([
    ["half a line", (line) => line.slice(0, 50), true, 11],
    ["a line without its newline", (line) => line.trimEnd(), false, 12],
    ["a line that the head file does not know yet", (line) => line, false, 12],
  ])("%s", (_, written, tornTail, entries) => {
    const { directory, log } = filled();
    const { line } = sealEntry({ kind: "notice", text: "last words" }, log.append([], 0), 0);
    appendFileSync(directory.path(LAST), written(line.toString()));
    expect(verifyAudit(directory)).toMatchObject({ ok: true, entries, tornTail });
    const head = log.append(notes(1), 0);
    expect(verifyAudit(directory)).toEqual({ ok: true, entries: entries + 1, head, tornTail: false });
  });

  test("an empty new segment", () => {
    const { directory, log } = filled();
    directory.write("audit/000000000012.jsonl", "");
    expect(log.append(notes(1), 0).seq).toBe(12);
    expect(verifyAudit(directory)).toMatchObject({ ok: true, entries: 12 });
  });

  test("a drop that was recorded but not carried out", () => {
    const { directory, log } = filled(3);
    const first = directory.read(FIRST) ?? "";
    log.append(notes(2), 0);
    expect(directory.read(FIRST)).toBeUndefined();
    directory.write(FIRST, first);
    expect(verifyAudit(directory)).toMatchObject({ ok: true, entries: 14 });
  });
});

test("retention verifies, while one more removed segment does not", () => {
  const { directory, log } = filled(3);
  log.append(notes(30), 0);
  const names = directory.list("audit");
  expect(names).toHaveLength(3);
  for (const name of names) expect(statSync(directory.path("audit", name)).size).toBeLessThanOrEqual(1000);
  expect(verifyAudit(directory)).toMatchObject({ ok: true, head: log.head() });
  directory.remove(`audit/${names[0]}`);
  expect(verifyAudit(directory)).toEqual({ ok: false, problem: expect.stringContaining("removed before") });
});

test("both readers give every entry, however long, and skip what does not parse", () => {
  const directory = scratchDirectory();
  const log = new AuditLog(directory, { segmentBytes: 200_000, segments: 40 });
  expect(log.head()).toBeUndefined();
  const records = [...notes(300, "né\n€"), ...notes(3, "ü".repeat(40_000)), ...notes(300)];
  log.append(records, 0);
  appendFileSync(directory.path(FIRST), "garbage\nnull\n\n");
  expect([...readAudit(directory)]).toMatchObject(records);
  expect([...readAuditBackwards(directory)]).toEqual([...readAudit(directory)].reverse());
});

describe("following", () => {
  function follow(directory: StateDirectory, afterSeq: number) {
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const entries = followAudit(directory, afterSeq, stop.signal)[Symbol.asyncIterator]();
    return { stop, next: async () => (await entries.next()).value?.seq };
  }

  test("begins before the directory exists, and ends when aborted", async () => {
    const directory = new StateDirectory(scratchDirectory().path("later"));
    const { next, stop } = follow(directory, 0);
    const first = next();
    directory.prepare();
    new AuditLog(directory).append(notes(1), 0);
    expect(await first).toBe(1);
    const second = next();
    stop.abort();
    expect(await second).toBeUndefined();
  });

  test("starts after the given entry, and goes on past a mended tail", async () => {
    const { directory, log } = filled();
    appendFileSync(directory.path(LAST), '{"v":1,"seq":12,"at');
    const { next } = follow(directory, 7);
    expect([await next(), await next(), await next(), await next()]).toEqual([8, 9, 10, 11]);
    const waiting = next();
    log.append(notes(2), 0);
    expect([await waiting, await next()]).toEqual([12, 13]);
  });

  test("picks up a new chain after the old one was moved away", async () => {
    const { directory, log } = filled();
    const { next } = follow(directory, 10);
    expect(await next()).toBe(11);
    remove("audit", HEAD)(directory);
    log.append(notes(1), 0);
    expect(await next()).toBe(1);
  });
});
