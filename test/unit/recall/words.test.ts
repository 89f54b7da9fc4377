import { expect, test } from "vitest";
import { Indexer } from "../../../src/learn/recall/indexer.ts";
import { rankByKeyword } from "../../../src/learn/recall/keywords.ts";
import { sectionsOf } from "../../../src/learn/recall/markdown.ts";
import { queryOf } from "../../../src/learn/recall/query.ts";
import { snippetOf } from "../../../src/learn/recall/ranking.ts";

function best(query: string, texts: string[]): string | undefined {
  const passages = texts.map((text) => ({ kind: "note" as const, id: text, title: "", text, source: "" }));
  return rankByKeyword(new Indexer(String).index(passages), queryOf(query))[0]?.entry.text;
}

test.each([
  ["econnrefused", "connect ECONNREFUSED 10.0.0.5:5432", "connection reset"],
  ["ECONN", "got ECONNRESET", "reconnected"],
  ["clear-cache", "then we ran clear-cache twice", "cache is clear"],
  ["clear cache", "ran clear_cache", "cleared the queue"],
  ["oom", "OOMKilled", "no room"],
  ["OutOfMemoryError", "java.lang.OutOfMemoryError", "error: memory ran out"],
  ["5432", "db:5432 refused", "db:6379 refused"],
  ["retries", "one retry", "one retreat"],
  ["crash", "it crashes", "it cracks"],
  ["stopping processes", "stopped a process", "stopped a job"],
  ["why is the disk", "disk full", "why is the sky blue"],
  ["too many open files", "the limit on open files", "too many pods"],
  ["open files", "files opened by the port scan", "open the port and then scan files"],
  ["no leader", "has no leader now", "no new leader now"],
  ["it never got any replica", "replica lag", "we never got any"],
  ["election", "a leader is elected", "a leader is selected"],
  ["expiration", "it expired", "it exploded"],
  ["ENOSPC", "no space left on device", "nothing here"],
  ["accept4: too many open files", "raise ulimit on EMFILE", "too many pods"],
  ["sluggish", "high latency", "high fever"],
  ["slow", "slow query", "high latency"],
  ["uberlauf", "Speicher-Überlauf", "Speicher"],
  ["ошибки", "Ошибка диска", "диск полон"],
  ["连接", "数据库连接失败", "磁盘已满"],
  ["メモリ", "redisのメモリが不足", "ディスクが満杯"],
])("%s finds %s, not %s", (query, wanted, other) => {
  expect(best(query, [other, wanted])).toBe(wanted);
});

test("a rare word outweighs a common one", () => {
  expect(best("web deadlock", ["web web web", "web slow", "web down", "a deadlock"])).toBe("a deadlock");
});

function ranked(query: string, sections: Record<string, [title: string, text: string]>): string[] {
  const passages = Object.entries(sections).map(([id, [title, text]]) => ({
    kind: "runbook" as const,
    id,
    title,
    text,
    source: "",
  }));
  return rankByKeyword(new Indexer(String).index(passages), queryOf(query)).map(({ entry }) => entry.id);
}

test("a word in the title outweighs two in the text, also within CamelCase", () => {
  expect(ranked("vacuum", { "a#1": ["Backups", "vacuum vacuum"], "b#1": ["PgVacuumStuck", "wait"] })[0]).toBe(
    "b#1",
  );
});

test("a runbook's sections answer together", () => {
  const sections = { "a#1": ["", "wal"], "b#1": ["", "wal"], "b#2": ["", "slot"], "c#1": ["", "slot"] };
  expect(ranked("wal slot", sections)[0]).toBe("b#1");
});

test("one runbook does not fill the list", () => {
  const sections = { "a#1": ["", "wal"], "a#2": ["", "wal"], "a#3": ["", "wal"], "b#1": ["", "the wal"] };
  expect(ranked("wal", sections)).toEqual(["a#1", "b#1", "a#2", "a#3"]);
});

test("a snippet shows the match", () => {
  const text = `${"filler ".repeat(100)}the deadlock was here ${"filler ".repeat(100)}`;
  expect(snippetOf(text, queryOf("deadlocks").terms)).toMatch(/^….{0,50}deadlock was here.{0,200}…$/);
});

test("Markdown is split at headings, but not in code or front matter", () => {
  const text = "---\ntags: db\n---\n# DB\n## Full\n```sh\n# clean\n```\n## Empty\n\nOther\n=====\nbody";
  expect(sectionsOf(text)).toEqual([
    { headings: [], line: 1, text: "---\ntags: db\n---" },
    { headings: ["DB", "Full"], line: 5, text: "```sh\n# clean\n```" },
    { headings: ["DB", "Empty"], line: 9, text: "" },
    { headings: ["Other"], line: 11, text: "body" },
  ]);
});

test("a long section is split between words, and loses none", () => {
  const texts = sectionsOf(`# Long\n${"word ".repeat(2000)}`).map(({ text }) => text);
  expect(Math.max(...texts.map(({ length }) => length))).toBeLessThanOrEqual(1400);
  expect(texts.join(" ")).toBe("word ".repeat(2000).trim());
});
