import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Browser } from "playwright-core";
import { findBrowser, launchBrowser } from "../src/checks/page/browser.ts";
import { openIncident, type Update } from "../src/incident/life-cycle.ts";
import { rebuildState } from "../src/incident/rebuild.ts";
import type { AuditRecord } from "../src/model/audit.ts";
import { type Change, editRecord } from "../src/model/state.ts";
import { MINUTE } from "../src/model/time.ts";
import { AuditLog } from "../src/store/audit.ts";
import { StateDirectory } from "../src/store/directory.ts";
import { writeSamples } from "../src/store/samples.ts";
import { FileStateStore } from "../src/store/state-store.ts";
import type { Figure } from "./figure.ts";

const NAMES = Array.from({ length: 1000 }, (_, index) => `service-${index}`);
const ENTRIES = 100_000;
const SAMPLES = 288;
const TARGET_MS = 2000;

/** The board of a host with 1,000 services and 100,000 audit entries, in real Chromium. */
export async function benchBoard([program = "", ...args]: string[]): Promise<Figure[]> {
  const found = await findBrowser(undefined, process.env);
  const browser = "problem" in found ? found : await launchBrowser(found.path, []);
  if ("problem" in browser) throw new Error(`${browser.problem}\n${browser.cure}`);
  const folder = mkdtempSync(join(tmpdir(), "heal-bench-board-"));
  let board: ChildProcess | undefined;
  try {
    const directory = new StateDirectory(join(folder, "state"));
    const policy = join(folder, "heal.yml");
    const services = NAMES.map((name) => `  ${name}: { container: ${name}, allow: [restart] }\n`);
    writeFileSync(policy, `version: 1\nservices:\n${services.join("")}`, { mode: 0o644 });
    fill(directory);
    board = spawn(
      program,
      [...args, "board", "--port=0", "--json", `--policy=${policy}`, `--state-dir=${directory.root}`],
      {
        stdio: ["ignore", "pipe", "inherit"],
        env: { ...process.env, HEAL_BOARD_TOKEN: undefined },
      },
    );
    return await measure(browser, board, directory);
  } finally {
    board?.kill();
    await browser.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

async function measure(browser: Browser, board: ChildProcess, directory: StateDirectory): Promise<Figure[]> {
  const url = await new Promise<string>((resolve, reject) => {
    board.stdout?.once("data", (line) => {
      const { url, token_file } = JSON.parse(String(line));
      resolve(`${url}?token=${readFileSync(token_file, "utf8").trim()}`);
    });
    board.once("error", reject);
    board.once("exit", () =>
      reject(new Error("heal board ended before it listened.\nSee its message above.")),
    );
  });
  const page = await browser.newPage();
  // Playwright's own waits back off to half a second, which would be most of each figure.
  const shown = (selector: string): Promise<unknown> =>
    page.waitForFunction((wanted) => document.querySelector(wanted) !== null, selector);
  return [
    await timed("board: usable, at the first visit after its start", async () => {
      await page.goto(url, { waitUntil: "commit" });
      await shown('body:has(#link.good):has(.incident) [data-service="service-0"] svg');
    }),
    await timed("board: the filter finds one of 1,000 services", async () => {
      await page.fill("#filter", "service-999");
      await shown('[data-service="service-999"]');
    }),
    await timed("board: a new incident is written and shown", async () => {
      change(directory, (each) => fail(each, "service-999"));
      await shown('[data-service="service-999"] .pill.bad');
    }),
  ];
}

async function timed(name: string, work: () => Promise<void>): Promise<Figure> {
  const startedMs = performance.now();
  await work();
  const value = Math.round(performance.now() - startedMs);
  return { name, value, unit: "ms", target: `under ${TARGET_MS} ms`, met: value < TARGET_MS };
}

function change(directory: StateDirectory, edit: (change: Change) => void): void {
  new FileStateStore(directory, { nowMs: Date.now }, rebuildState).change(edit);
}

function fail(change: Change, name: string): void {
  const { state, nowMs } = change;
  const update = { service: name, nowMs, record: editRecord(state, name), audit: [], messages: [] };
  const { record, audit } = openIncident<Update>(update, { fault: "down", reason: "exited with code 1" });
  editRecord(state, name, record);
  audit.forEach(change.audit);
}

function fill(directory: StateDirectory): void {
  const nowMs = Date.now();
  directory.prepare();
  change(directory, ({ state }) => {
    for (const name of NAMES)
      editRecord(state, name).last = {
        state: "healthy",
        reason: "running, and its checks pass",
        atMs: nowMs - MINUTE,
      };
    state.loops.watch = { finishedAtMs: [nowMs], stop: "goal-met", failedSinceGood: 0 };
  });
  const kinds = ["opened", "intent", "outcome", "closed"] as const;
  const records = Array.from({ length: ENTRIES }, (_, index): AuditRecord => {
    const episode = Math.floor(index / kinds.length);
    return {
      kind: kinds[index % kinds.length] ?? "opened",
      service: NAMES[episode % NAMES.length],
      incident: `incident-${episode}`,
      action: "restart",
      text: "unhealthy: GET http://127.0.0.1:8080/health gave 500",
      data: { charged: true },
    };
  });
  new AuditLog(directory).append(records, nowMs - 60 * MINUTE);
  change(directory, (each) => {
    for (const name of NAMES.slice(0, 20)) fail(each, name);
  });
  const track = (base: number): object => ({
    epoch: "",
    points: Array.from({ length: SAMPLES }, (_, index) => [
      nowMs - (SAMPLES - index) * 15 * MINUTE,
      base + index,
    ]),
  });
  const tracks = NAMES.flatMap((name) => [
    [`${name} latency`, track(20)],
    [`${name} memory ${name}`, track(2 ** 27)],
  ]);
  writeSamples(directory, Object.fromEntries(tracks));
}
