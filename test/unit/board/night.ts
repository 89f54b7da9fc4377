import { rebuildState } from "../../../src/incident/rebuild.ts";
import { finishJob } from "../../../src/jobs/registry.ts";
import { writeCatalogue } from "../../../src/learn/catalogue.ts";
import type { AuditRecord } from "../../../src/model/audit.ts";
import type { Job } from "../../../src/model/job.ts";
import type { PageResult } from "../../../src/model/page.ts";
import type { Iteration, LoopReport, ServiceState } from "../../../src/model/report.ts";
import { type Change, editRecord, type Incident } from "../../../src/model/state.ts";
import { HOUR, MINUTE, SECOND } from "../../../src/model/time.ts";
import type { StateDirectory } from "../../../src/store/directory.ts";
import { saveLastDeploy } from "../../../src/store/last-deploy.ts";
import { writeSamples } from "../../../src/store/samples.ts";
import { FileStateStore } from "../../../src/store/state-store.ts";
import { API_FAULT, WEB_FAULT, writeHistory } from "./night-history.ts";

const API_NEXT = "docker logs --tail 100 shop-api-1, then, to let heal try again: heal reset api";
const API_STOP = "restart has had its 2 tries, and nothing changed";
const STANDINGS: [string, ServiceState, string][] = [
  ["api", "failing", API_FAULT],
  ["web", "emergency", `a known-good release stands in: ${WEB_FAULT}`],
  ["worker", "degraded", "memory grows by 38 MiB an hour, and reaches its limit in about 9h"],
  ["search", "healthy", "running, and its checks pass"],
  ["cache", "healthy", "running, and its checks pass"],
  ["db", "healthy", "running, and its checks pass"],
];

export const WEB_IMAGES = new Map([
  [
    "web",
    { Deployed: "shop/web:1.42 (image c3499c272973)", "Known good": "shop/web:1.41 (image 9087fd9d80ed)" },
  ],
]);

type Pictures = Pick<PageResult, "before" | "screenshot" | "diff">;

/** The deploy that left web with a stand-in. */
export function rolledBack(pictures: Pictures, atMs: number): LoopReport {
  const page: PageResult = {
    url: "https://shop.example/",
    verdict: "fail",
    detail: WEB_FAULT,
    errors: [],
    ...pictures,
  };
  const actions = [
    { action: "rollback", outcome: "done" as const, detail: "started shop/web:1.41 in its place" },
  ];
  const iterations: Iteration[] = [
    { atMs, actions: [], verdict: "fail", reason: WEB_FAULT, pages: [page] },
    {
      atMs: atMs + 94 * SECOND,
      actions,
      verdict: "pass",
      reason: "https://shop.example/ renders",
      pages: [],
    },
  ];
  const reason = `a known-good release stands in: ${WEB_FAULT}`;
  const services = [{ name: "web", state: "emergency" as const, reason, actions, iterations }];
  return { loop: "post-deploy", dryRun: false, stop: "needs-human", services };
}

export function changeAt(directory: StateDirectory, atMs: number, edit: (change: Change) => void): void {
  directory.prepare();
  new FileStateStore(directory, { nowMs: () => atMs }, rebuildState).change(edit);
}

/** A host after a bad night, with one of everything that the board shows. */
export function writeNight(directory: StateDirectory, pictures: Pictures): void {
  const nowMs = Date.now();
  const ago = (minutes: number) => nowMs - minutes * MINUTE;
  changeAt(directory, nowMs, ({ state }) => {
    for (const [name, standing, reason] of STANDINGS)
      editRecord(state, name).last = { state: standing, reason, atMs: nowMs };
    const incident = (id: string, reason: string, minutes: number, actions: string[]): Incident => ({
      ...{
        id,
        reason,
        state: "escalated",
        fault: "down",
        openedAtMs: ago(minutes),
        countFrom: 0,
        affected: [],
      },
      attempts: actions.map((action) => ({ action, atMs: ago(minutes), outcome: "done" })),
    });
    Object.assign(editRecord(state, "api"), {
      incident: {
        ...incident("api-1", API_FAULT, 12, ["restart", "restart"]),
        told: API_STOP,
        next: API_NEXT,
      },
      repairsAtMs: [ago(12), ago(11)],
      counts: { incidents: 1, escalations: 1, repairs: [{ action: "restart", outcome: "done", count: 2 }] },
    });
    editRecord(state, "web").incident = {
      ...incident("web-1", WEB_FAULT, 48, ["rollback"]),
      state: "fallback",
      next: "deploy a mended release, for instance with `docker compose up -d`.",
      standIn: "told",
      escalatedAtMs: ago(47),
      standInUntilMs: nowMs + 23 * HOUR,
    };
    editRecord(state, "cache").repairsAtMs = [ago(6)];
    state.pauses.push({ service: "search", untilMs: nowMs + 40 * MINUTE, reason: "reindexing" });
    const loop = (everyMs: number, lastMs: number) => ({
      finishedAtMs: [2, 1, 0].map((back) => lastMs - back * everyMs),
      stop: "goal-met" as const,
      failedSinceGood: 0,
    });
    state.loops = {
      watch: { ...loop(MINUTE, nowMs - 8 * SECOND), stop: "stalled" },
      smart: loop(15 * MINUTE, ago(4)),
    };
  });
  for (const [minutes, record] of story()) changeAt(directory, ago(minutes), ({ audit }) => audit(record));
  writeSeries(directory, nowMs);
  writeHistory(directory, nowMs);
  saveLastDeploy(directory, rolledBack(pictures, ago(48.5)), ago(47), WEB_IMAGES);
  const job = {
    id: "j1",
    name: "backup",
    command: "pg_dump",
    by: "root",
    startedAtMs: ago(95),
    limitMs: 45 * MINUTE,
  };
  finishJob(directory, job as Job, { outcome: "succeeded", exitCode: 0, endedAtMs: ago(80) });
  const rule = {
    ...{ id: "cache-3f9a", when: { service: "cache", symptom: "unhealthy" }, effect: { first: "restart" } },
    ...{ incidents: [], failures: 0, lastSeenAtMs: nowMs, notes: [], score: 4, runs: 3 },
    summary: "When cache is unhealthy, try restart first.",
  };
  writeCatalogue(directory, {
    candidates: [],
    patterns: [],
    entries: [
      { ...rule, state: "ready" },
      { ...rule, id: "old", state: "active" },
    ],
  });
}

function story(): [number, AuditRecord][] {
  const [api, web, cache, worker] = ["api", "web", "cache", "worker"].map((service) => ({
    service,
    incident: `${service}-1`,
  }));
  const repair = (
    minutes: number,
    about: typeof api,
    action: string,
    why: string,
    done: string,
  ): [number, AuditRecord][] => [
    [minutes, { ...about, kind: "intent", action, text: why, data: { charged: true } }],
    [minutes - 0.05, { ...about, kind: "outcome", action, outcome: "done", text: done }],
  ];
  const log = "Log:\n41x Error: connect ECONNREFUSED payments.internal:443";
  return [
    [420, { ...worker, kind: "opened", text: "memory is above 90% for 15m" }],
    ...repair(420, worker, "restart", "try 1 of 2", "restarted shop-worker-1"),
    [419, { ...worker, kind: "closed", text: "worker was healed in 21s: memory was above 90% for 15m" }],
    [48, { ...web, kind: "opened", text: WEB_FAULT }],
    ...repair(48, web, "rollback", "every condition holds", "shop/web:1.41 serves"),
    [
      47,
      {
        ...web,
        kind: "escalated",
        text: "web needs a person: it serves from the known-good shop/web:1.41",
      },
    ],
    [12, { ...api, kind: "opened", text: API_FAULT }],
    ...repair(12, api, "restart", "try 1 of 2", "restarted shop-api-1"),
    ...repair(11, api, "restart", "still unhealthy after 30s; try 2 of 2", "restarted shop-api-1"),
    [
      10,
      {
        ...api,
        kind: "escalated",
        text: `api needs a person: ${API_FAULT}\nNext: ${API_NEXT}\n${log}`,
      },
    ],
    [6, { ...cache, kind: "opened", text: "exited with code 137" }],
    ...repair(6, cache, "start", "try 1 of 2", "started shop-cache-1"),
    [
      5.9,
      {
        ...cache,
        kind: "closed",
        text: "cache was healed in 4s: exited with code 137",
        data: { lesson: { curedBy: "start" } },
      },
    ],
  ];
}

function writeSeries(directory: StateDirectory, nowMs: number): void {
  const series = (count: number, value: (index: number) => number) => ({
    epoch: "",
    points: Array.from({ length: count }, (_, index) => [
      nowMs - (count - 1 - index) * 15 * MINUTE,
      value(index) * (1 + 0.04 * Math.sin(index * index)),
    ]),
  });
  const mebibytes = (count: number) => count * 2 ** 20;
  writeSamples(directory, {
    "api latency": series(48, (index) => (index > 40 ? 40 + (index - 40) * 90 : 42)),
    "api memory shop-api-1": series(48, () => mebibytes(212)),
    "web latency": series(48, () => 86),
    "web memory shop-web-1": series(48, () => mebibytes(148)),
    "worker memory shop-worker-1": series(28, (index) => mebibytes(120 + 9.5 * index)),
    "search latency": series(48, () => 23),
    "db memory shop-db-1": series(48, () => mebibytes(1400)),
  });
}
