import { existsSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeCatalogue } from "../../../src/learn/catalogue.ts";
import { refreshIndex } from "../../../src/learn/recall/index.ts";
import { waitFor } from "../../support/wait.ts";
import { Host } from "./host.ts";

test("only what is new is indexed", async () => {
  const host = new Host();
  host.notes("disk full", "pool empty");
  host.runbook("db/postgres.md", "# Vacuum\nrun it\n# Backup\nnightly");
  const refresh = () => refreshIndex(host.directory, host.policy());
  expect(await refresh()).toEqual({ indexed: 4, unchanged: 0 });
  expect(await refresh()).toEqual({ indexed: 0, unchanged: 4 });
  host.notes("certificate expired");
  host.runbook("db/postgres.md", "# Vacuum\nrun it\n# Backup\nweekly");
  expect(await refresh()).toEqual({ indexed: 2, unchanged: 3 });
  expect(await host.texts("weekly nightly")).toEqual(["weekly"]);
  expect(await host.texts("certificate")).toEqual(["certificate expired"]);
});

test("an edit that keeps size and date is seen, and so is a deletion", async () => {
  const host = new Host();
  const path = host.runbook("a.md", "apple");
  utimesSync(path, 1, 1);
  const { ctimeMs } = statSync(path);
  expect(await host.texts("apple")).toEqual(["apple"]);
  await waitFor("the file system's coarse clock to tick", () => {
    utimesSync(host.runbook("a.md", "melon"), 1, 1);
    return statSync(path).ctimeMs !== ctimeMs;
  });
  expect(await host.texts("apple melon")).toEqual(["melon"]);
  rmSync(path);
  expect(await host.texts("melon")).toEqual([]);
});

test("a log that was replaced takes its notes with it", async () => {
  const host = new Host();
  host.notes("apple");
  await host.search("apple");
  for (const name of ["audit", "audit-head.json"]) host.directory.remove(name);
  host.notes("melon", "grape");
  expect(await host.texts("apple melon")).toEqual(["melon"]);
});

test("an incident is one hit across segments and searches", async () => {
  const host = new Host();
  const about = { service: "web", incident: "web-1" };
  const limits = { segmentBytes: 100, segments: 40 };
  host.audit([{ kind: "opened", ...about, text: "GET /health gave 500" }], limits);
  expect((await host.search("health")).hits).toMatchObject([{ id: "web-1", state: "open" }]);
  const lesson = { tried: ["restart"], curedBy: "clear-cache", evidence: { line: "EBADCACHE" } };
  host.audit([{ kind: "closed", ...about, text: "healed", data: { lesson } }], limits);
  expect((await host.search("health ebadcache")).hits).toMatchObject([
    { kind: "incident", id: "web-1", state: "closed", curedBy: "clear-cache", source: "audit entry 1" },
  ]);
});

test.each([
  ["cut short", (text: string) => text.slice(0, -9)],
  ["edited", (text: string) => text.replaceAll("disk", "dusk")],
  ["of another version", (text: string) => text.replace(/"v":\d+/, '"v":99')],
])("an index that is %s is rebuilt", async (_, damage) => {
  const host = new Host();
  host.notes("disk full");
  await host.search("disk");
  const path = host.directory.path("recall/index");
  writeFileSync(path, damage(readFileSync(path, "utf8")));
  expect(await host.search("disk")).toMatchObject({ indexed: 1, hits: [{ text: "disk full" }] });
  expect(await host.search("disk")).toMatchObject({ indexed: 0 });
});

test("a search works where the index cannot be kept, and says so", async () => {
  const host = new Host();
  host.notes("disk full");
  // Unlike a mode, this stops root too.
  writeFileSync(host.directory.path("recall"), "");
  const { hits, warnings } = await host.search("disk");
  expect(hits).toHaveLength(1);
  expect(warnings).toEqual([expect.stringContaining("The index was not kept")]);
});

test("a dry run does not make a missing state directory", async () => {
  const host = new Host();
  host.runbook("a.md", "disk full");
  expect((await host.search("disk", true)).hits).toHaveLength(1);
  expect(existsSync(host.directory.root)).toBe(false);
});

test("large files and links are left out by name", async () => {
  const host = new Host();
  host.runbook("large.md", "version ".repeat(200_000));
  symlinkSync(host.file, `${host.dir}/books/link.md`);
  const { hits, warnings } = await host.search("version");
  expect(hits).toEqual([]);
  expect(warnings).toEqual([
    expect.stringMatching(/large.md.*1 MiB/),
    expect.stringMatching(/link.md: links/),
  ]);
});

test("plain text is searched, also as Notepad saves it", async () => {
  const host = new Host();
  host.runbook("NOTES.TXT", "\uFEFFfree the ferret\r\nthen restart\r\n");
  expect(await host.texts("ferret")).toEqual(["free the ferret\nthen restart"]);
});

test.each([
  ["Windows-1252", Buffer.from("Die Größe prüfen", "latin1")],
  ["UTF-16", Buffer.from("\uFEFFDie Größe prüfen", "utf16le")],
])("a runbook in %s is named at every search", async (_, bytes) => {
  const host = new Host();
  host.runbook("platte.md", bytes);
  const named = { hits: [], warnings: ["Left out platte.md: the text is not UTF-8. Save it as UTF-8."] };
  expect(await host.search("größe")).toMatchObject(named);
  expect(await host.search("größe")).toMatchObject(named);
});

test("a missing folder of runbooks is named, and the rest is searched", async () => {
  const host = new Host({ runbooks: "gone" });
  host.notes("disk full");
  expect(await host.search("disk")).toMatchObject({
    hits: [{ kind: "note" }],
    warnings: [expect.stringMatching(/ENOENT.*gone.*recall.runbooks/)],
  });
});

test("a rule is found in its present state", async () => {
  const host = new Host();
  host.directory.prepare();
  const rule = {
    id: "r1",
    when: { service: "web", symptom: "http" },
    effect: {},
    summary: "try clear-cache first",
  };
  const record = { incidents: [], failures: 0, lastSeenAtMs: 1, notes: [], score: 4, runs: 3 };
  for (const state of ["ready", "revoked"] as const) {
    writeCatalogue(host.directory, {
      candidates: [],
      patterns: [],
      entries: [{ ...rule, ...record, state }],
    });
    expect((await host.search("cache")).hits).toMatchObject([{ kind: "rule", id: "r1", state }]);
  }
});
