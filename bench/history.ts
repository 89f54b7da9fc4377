import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Look } from "../src/model/history.ts";
import { DAY, MINUTE, SECOND } from "../src/model/time.ts";
import { StateDirectory } from "../src/store/directory.ts";
import { HistoryRecorder } from "../src/store/history/recorder.ts";
import { saveLooks } from "../src/store/history/save.ts";
import { type Figure, figure } from "./figure.ts";

const NAMES = Array.from({ length: 100 }, (_, index) => `service-${index}`);
/** For each service. Together they are more than a day's file keeps apart. */
const OUTAGES_A_DAY = 7;
const CAUSE = "unhealthy: GET http://127.0.0.1:8080/health gave 500";
const RUNS = 5;

/** The history of 100 services after 90 days in which every file has reached its limit. */
export function benchHistory([program = "", ...args]: string[]): Figure[] {
  const folder = mkdtempSync(join(tmpdir(), "heal-bench-history-"));
  try {
    const directory = new StateDirectory(join(folder, "state"));
    const policy = join(folder, "heal.yml");
    writeFileSync(policy, "version: 1\nservices: {}\n", { mode: 0o644 });
    directory.prepare();
    fill(directory);
    const query = (): number => {
      const startedMs = performance.now();
      const options = [`--policy=${policy}`, `--state-dir=${directory.root}`];
      execFileSync(program, [...args, "uptime", "--since=90d", ...options], { stdio: "ignore" });
      return (performance.now() - startedMs) / SECOND;
    };
    const times = Array.from({ length: RUNS }, query).sort((a, b) => a - b);
    const files = readdirSync(directory.path("history")).map((name) =>
      statSync(directory.path("history", name)),
    );
    return [
      figure("history: heal uptime --since 90d", times[Math.floor(RUNS / 2)] ?? 0, "s", 1),
      figure("history: on disk", files.reduce((sum, { size }) => sum + size, 0) / 1e6, "MB"),
      figure("history: recording a look every 5 s", recordingCost(directory), "CPU s a minute", 0.1),
    ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function looksAt(atMs: number, state: Look["state"]): Look[] {
  return NAMES.map((service) => ({ service, atMs, state, reason: CAUSE, responseMs: 20 }));
}

function fill(directory: StateDirectory): void {
  const nowMs = Date.now();
  for (let dayMs = nowMs - 90 * DAY; dayMs < nowMs; dayMs += DAY) {
    const looks = Array.from({ length: OUTAGES_A_DAY }, (_, index) => {
      const atMs = Math.round(dayMs + (index * DAY) / OUTAGES_A_DAY);
      return [...looksAt(atMs, "down"), ...looksAt(atMs + 30 * SECOND, "up")];
    });
    saveLooks(directory, looks.flat(), dayMs + DAY, { everyMs: DAY, sinceMs: 0 });
  }
}

/** Ten minutes of a daemon's looks and writes, without the waits between them. */
function recordingCost(directory: StateDirectory): number {
  const recorder = new HistoryRecorder(directory, console.error);
  const before = process.cpuUsage();
  for (let agoMs = 10 * MINUTE; agoMs > 0; agoMs -= 5 * SECOND) {
    for (const look of looksAt(Date.now() - agoMs, "up")) recorder.record([look]);
    if (agoMs % (30 * SECOND) === 5 * SECOND) recorder.flush();
  }
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6 / 10;
}
