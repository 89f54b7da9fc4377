import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync } from "node:fs";
import { fetch } from "undici";
import { expect, onTestFinished, test } from "vitest";
import { editRecord } from "../../../src/model/state.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { start, succeed } from "../../support/process.ts";
import { checkoutPath, sandboxPath } from "../../support/sandbox.ts";
import { changeAt, writeNight } from "../../unit/board/night.ts";
import { urlOf } from "./browser.ts";

test("promtool accepts the metrics, the text file is the same, and every alert has its metrics", async () => {
  const directory = new StateDirectory(mkdtempSync(sandboxPath("metrics-")));
  writeNight(directory, {});
  changeAt(directory, Date.now(), ({ state, nowMs }) => {
    editRecord(state, 'odd"\\name').last = { state: "healthy", reason: "", atMs: nowMs };
    editRecord(state, "db").pulse = { looks: 1, misses: 0, upsets: 0, latenciesMs: [12] };
    state.troubles.engine = { id: "engine", reason: "no engine", openedAtMs: nowMs, attempts: [] };
    state.pauses.push({ untilMs: nowMs + 3_600_000 });
  });
  const board = start(["heal", "board", "--port", "0", "--state-dir", directory.root]);
  onTestFinished(() => void board.child.kill("SIGKILL"));
  const metrics = await (await fetch(`${await urlOf(board)}metrics`)).text();

  const check = spawnSync("promtool", ["check", "metrics"], { input: metrics, encoding: "utf8" });
  expect([check.status, check.stdout + check.stderr]).toEqual([0, ""]);
  expect(metrics).toContain('heal_service_needs_person{service="api"} 1\n');
  // These are of a window that has moved on in between.
  const steady = (text: string) => text.trim().replace(/(window=.*) .*/g, "$1");
  const file = await succeed(["heal", "status", "--prometheus", "--state-dir", directory.root]);
  expect(steady(file)).toBe(steady(metrics));
  expect(metrics).toContain('heal_service_outages{service="worker",window="24h"} 3\n');
  expect(metrics).toContain('heal_service_availability_ratio{service="db",window="7d"} 1\n');
  const served = [...metrics.matchAll(/^# TYPE (\w+)/gm)].map(([, name]) => name);
  const namedIn = (file: string) => readFileSync(checkoutPath(file), "utf8").match(/\bheal_[a-z_]+/g) ?? [];
  expect(served).toEqual(expect.arrayContaining(namedIn("deploy/alerts.yml")));
  expect(namedIn("docs/board.md")).toEqual(expect.arrayContaining(served));
});

test("promtool's tests of the alert rules pass", async () => {
  expect(await succeed(["promtool", "test", "rules", checkoutPath("deploy/alerts.test.yml")])).toContain(
    "SUCCESS",
  );
});
