import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fetch } from "undici";
import { expect } from "vitest";
import { StateDirectory } from "../../../src/store/directory.ts";
import { servicesOf } from "../../support/app.ts";
import { test } from "../../support/bed.ts";
import { startDaemon } from "../../support/daemon.ts";
import { listen } from "../../support/server.ts";
import { waitFor } from "../../support/wait.ts";
import { changeAt, writeNight } from "../../unit/board/night.ts";
import { linkOf, urlOf, useBrowser } from "./browser.ts";

const { visit } = useBrowser();

test("the page goes from healthy to failing to healed with no reload", async ({ app, heal }) => {
  const web = await app("web", { healthcheck: true });
  // The first remedy cures nothing, and keeps the incident open until the page has shown it.
  const seen = join(heal.dir, "seen");
  const remedies = { linger: { run: ["sh", "-c", `until [ -e ${seen} ]; do sleep 0.1; done`] } };
  heal.policy({ services: { web: web.service({ allow: ["linger", "restart"], attempts: 1, remedies }) } });
  const daemon = heal.start("daemon", "--interval", "1h", "--board", "--port", "0");
  const url = await linkOf(daemon, heal.stateDir);
  const { page, errors, loads } = await visit(url);
  const shows = (state: string) => page.locator('[data-service="web"] .pill', { hasText: state }).waitFor();

  await shows("healthy");
  expect(await page.textContent("h1")).toBe("All is well");
  await web.sicken();
  await shows("failing");
  expect(await page.textContent("h1")).toBe("web is under repair");
  writeFileSync(seen, "");
  await shows("healed");
  await page.locator("#closed summary").first().press("Enter");
  await page.locator("#closed").getByText("Restart done").waitFor();
  expect([web.restarts(), loads(), errors]).toEqual([1, 1, []]);
  const metrics = await (await fetch(new URL("metrics", url))).text();
  expect(metrics).toContain('heal_repairs_total{service="web",action="restart",outcome="done"} 1\n');
  expect(metrics).toContain('heal_incidents_total{service="web"} 1\n');

  // The board ends with its daemon, however that ends, and the page says so.
  daemon.child.kill("SIGKILL");
  await page.getByRole("alert").getByText("Connection lost").waitFor();
  expect(await page.title()).toContain("Connection lost");
  expect(await page.textContent("h1")).toBe("The present state is unknown");
});

test("a deploy under way, a frozen daemon and a dead one never read as all well", async ({
  soundApp: web,
  heal,
  expect,
}) => {
  heal.policy({ services: servicesOf(web) });
  const daemon = await startDaemon(heal);
  const { page } = await visit(await linkOf(heal.start("board", "--port", "0"), heal.stateDir));
  const says = (name: string) => page.getByRole("heading", { name }).waitFor();
  await says("All is well");

  const done = join(heal.dir, "done");
  const deploy = heal.start("deploy", "web", "--", "sh", "-c", `until [ -e ${done} ]; do sleep 0.1; done`);
  await says("A deploy is under way");
  writeFileSync(done, "");
  await deploy.finished;
  await says("All is well");

  daemon.child.kill("SIGSTOP");
  await page.getByText("has shown no sign of life").waitFor();
  daemon.child.kill("SIGKILL");
  await page.getByText("heal's daemon died").waitFor();
  expect(await page.locator('[data-service="web"] .pill').allTextContents()).toEqual(["unknown"]);
  expect(await heal.run("status")).toMatchObject({ code: 1, stdout: expect.stringContaining("daemon died") });
  expect((await heal.run("doctor")).stdout).toContain("daemon died");
  expect((await heal.run("explain", "web")).stdout).toContain("NO daemon: heal's daemon died");
  await heal.run("reset", "--loop", "watch");
  expect((await heal.run("status")).code).toBe(0);
});

test("a log line with markup shows as text, and a deploy's check appears", async ({ app, heal, engine }) => {
  const markup = '<img src="x" onerror="document.title=1"><b>bold</b>';
  const web = await app("web");
  await heal.adopt({ services: { web: web.service({ attempts: 1 }) } });
  const url = await linkOf(heal.start("board", "--port", "0"), heal.stateDir);
  const { page, errors } = await visit(url);
  await heal.run("post-deploy", "--dry-run");
  expect(new StateDirectory(heal.stateDir).list("last-deploy")).toEqual([]);
  await heal.run("post-deploy");
  await page.locator("#deploys").getByText("passed").waitFor();

  heal.policy({ services: { web: web.service({ allow: [] }) } });
  await engine.docker("exec", "web", "sh", "-c", `echo 'error: ${markup}' >/proc/1/fd/1`);
  await web.break();
  await waitFor("the escalation", async () => (await heal.pass()).code === 1);
  await page.locator("#incidents pre", { hasText: markup }).waitFor({ state: "attached" });
  expect(await page.locator("main img, main b").count()).toBe(0);
  expect(await (await fetch(new URL("metrics", url))).text()).toContain(
    'heal_escalations_total{service="web"} 1\n',
  );
  expect(errors).toEqual([]);
});

test("a board that cannot start does not stop the daemon, and comes up once it can", async ({
  app,
  heal,
}) => {
  const web = await app("web");
  const squatter = await listen(createServer());
  heal.policy({ services: servicesOf(web) });
  const daemon = await startDaemon(heal, "--board", "--port", String(squatter.port));
  await daemon.says("The board has stopped");
  await web.crash();
  await daemon.says("web is healed");
  const url = urlOf(daemon);
  squatter.close();
  expect((await fetch(await url)).status).toBe(200);
  daemon.child.kill("SIGTERM");
  expect((await daemon.finished).code).toBe(0);
});

test("beyond loopback it needs a token; it works by keyboard and on a phone; a loop goes quiet unannounced", async ({
  heal,
  soundApp,
  // The imported one cannot poll once a test beside this one has ended.
  expect,
}) => {
  const token = "0123456789abcdef0123";
  const args = ["board", "--port", "0", "--listen", soundApp.engine.address];
  expect(await heal.run(...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("needs a token"),
  });
  const directory = new StateDirectory(heal.stateDir);
  writeNight(directory, {});
  heal.policyText("version: [");
  heal.env.HEAL_BOARD_TOKEN = token;
  const board = heal.start(...args);
  const url = await urlOf(board);
  const { page, errors } = await visit(url, async (page) => {
    await page.setViewportSize({ width: 360, height: 740 });
    await page.goto(url);
    await page.getByLabel("The board's token").fill(token);
    await page.keyboard.press("Enter");
    await page.locator("#link").waitFor();
  });
  expect(page.url()).toBe(url);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  await page.keyboard.type("/work");
  await expect
    .poll(() => page.locator("[data-service] .name").allTextContents(), { timeout: 30_000 })
    .toEqual(["worker"]);

  changeAt(directory, Date.now(), ({ state, nowMs }) => {
    // Three seconds short of the five minutes that make it quiet.
    state.loops.watch = {
      finishedAtMs: [299, 298, 297].map((ago) => nowMs - ago * 1000),
      failedSinceGood: 0,
    };
  });
  await page.getByRole("heading", { name: "heal has gone quiet" }).waitFor();
  board.child.kill("SIGTERM");
  const { code, stdout, stderr } = await board.finished;
  expect([code, errors]).toEqual([0, []]);
  expect(stdout + stderr).not.toContain(token);
});
