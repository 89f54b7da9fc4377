import { createHash } from "node:crypto";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { AuditRecord } from "../src/model/audit.ts";
import { AuditLog } from "../src/store/audit.ts";
import { StateDirectory } from "../src/store/directory.ts";
import { start } from "../test/support/process.ts";
import { embeddingsServer } from "../test/unit/recall/embeddings-server.ts";
import type { Figure } from "./figure.ts";
import { type Random, seeded } from "./random.ts";

const NOTES = 17_000;
const DIMENSIONS = 768;
const RUNS = 5;
const QUERY = "database connections refused after the deploy ECONNREFUSED";
const WORDS =
  `the after and was database connection refused deploy disk full cache restarted pool queue worker
  timeout certificate expired memory leak ECONNREFUSED ENOSPC OOMKilled clear-cache migration lock replica lag
  proxy 502 upstream DNS rotated logs pruned images raised limit Überlauf ошибка 连接失败`.split(/\s+/);

interface Run {
  tookMs: number;
  indexed: number;
}

export async function benchRecall(healCommand: string[]): Promise<Figure[]> {
  const dir = mkdtempSync(join(tmpdir(), "heal-bench-recall-"));
  const server = await embeddingsServer(vectorOf);
  try {
    const directory = new StateDirectory(join(dir, "state"));
    directory.prepare();
    const random = seeded(1);
    const addNotes = (count: number): void => {
      const notes = Array.from({ length: count }, () => noteOf(random));
      new AuditLog(directory).append(notes, Date.now());
    };
    const search = async (mode: "keyword" | "hybrid"): Promise<Run> => {
      const policy = join(dir, "heal.yml");
      const recall = mode === "hybrid" ? { embeddings: { url: server.url, model: "m", timeout: "10m" } } : {};
      writeFileSync(policy, JSON.stringify({ version: 1, recall }), { mode: 0o600 });
      const args = ["recall", QUERY, "--json", "--policy", policy, "--state-dir", directory.root];
      const { code, stdout, stderr, tookMs } = await start([...healCommand, ...args]).finished;
      const found = code === 0 && JSON.parse(stdout);
      if (found.mode !== mode || found.results.length === 0 || found.indexed + found.unchanged < NOTES)
        throw new Error(`heal recall did not make a whole ${mode} search:\n${stdout}${stderr}`);
      return { tookMs, indexed: found.indexed };
    };
    const median = async (mode: "keyword" | "hybrid"): Promise<Run> => {
      const runs: Run[] = [];
      while (runs.length < RUNS) runs.push(await search(mode));
      const tookMs = runs.map((run) => run.tookMs).sort((a, b) => a - b)[RUNS >> 1] ?? Number.NaN;
      return { tookMs, indexed: runs.reduce((sum, run) => sum + run.indexed, 0) };
    };

    addNotes(NOTES);
    const first = await search("keyword");
    const cold = await median("keyword");
    addNotes(1);
    const grown = await search("keyword");
    const embedding = await search("hybrid");
    server.calls.length = 0;
    const cached = await median("hybrid");
    const resent = server.calls.flatMap(({ input }) => input).filter((text) => text !== QUERY).length;
    return [
      timed("first search, indexing 17,000 notes", first),
      timed("search of 17,000 notes from a cold start", cold, 1000),
      timed("search after one more note", grown),
      none("unchanged notes indexed again", cold.indexed + grown.indexed - 1 + cached.indexed),
      timed("first hybrid search, embedding with a stand-in", embedding),
      timed("hybrid search from a cold start, vectors cached", cached, 1000),
      none("unchanged notes embedded again", resent),
    ];
  } finally {
    server.close();
    rmSync(dir, { recursive: true, force: true });
  }
}

function timed(name: string, { tookMs }: Run, limitMs?: number): Figure {
  const target = limitMs ? `< ${limitMs}` : "none";
  return {
    name: `recall: ${name}`,
    value: Math.round(tookMs),
    unit: "ms",
    target,
    met: !limitMs || tookMs < limitMs,
  };
}

function none(name: string, value: number): Figure {
  return { name: `recall: ${name}`, value, unit: "notes", target: "0", met: value === 0 };
}

/** 8 to 60 words: half from the trade, half from a long tail of made-up ones. */
function noteOf(random: Random): AuditRecord {
  const word = (): string | undefined =>
    random.chance(0.5)
      ? WORDS[Math.floor(random.between(0, WORDS.length))]
      : (Math.floor(random.logBetween(1, 50_000)) * 7919).toString(36);
  const note = Array.from({ length: Math.floor(random.between(8, 61)) }, word).join(" ");
  const service = `service-${Math.floor(random.between(0, 100))}`;
  return { kind: "reset", service, text: "budgets cleared by bench", data: { note } };
}

function vectorOf(text: string): number[] {
  return [...new Int8Array(createHash("shake128", { outputLength: DIMENSIONS }).update(text).digest())];
}
