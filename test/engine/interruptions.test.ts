import { expect } from "vitest";
import { type App, servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import type { Heal } from "../support/heal.ts";
import { isAlive } from "../support/process.ts";
import { StuckRemedy } from "../support/stuck-remedy.ts";
import { waitFor } from "../support/wait.ts";

/** Leaves a busy machine time to reach the remedy first. */
const DEADLINE_MS = 12_000;
const SHORT_RUN = { run: `${DEADLINE_MS}ms` };

/** Starts a pass that holds the lock, stuck in a remedy. A restart, next on the ladder, would cure. */
async function startStuckRepair(heal: Heal, web: App, limits = {}) {
  const stuck = new StuckRemedy(heal.dir);
  const remedies = { slow: { run: stuck.run, timeout: "10m" } };
  const services = { web: web.service({ allow: ["slow", "restart"], attempts: 1, remedies }) };
  await heal.adopt({ services });
  heal.policy({ services, limits });
  await web.sicken();
  const holder = heal.start();
  const remedyPid = await stuck.begun();
  heal.policy({ services });
  return { holder, stuck, remedyPid };
}

/** An interrupted remedy may yet have worked, so it gets `settle` before the next one is tried. */
function healedAfterGrace(heal: Heal): Promise<boolean> {
  return waitFor("a pass to heal it", async () => (await heal.pass()).states.web === "healed");
}

test("a live holder of the lock is named and left alone", async ({ app, heal }) => {
  const { holder, stuck } = await startStuckRepair(heal, await app("web"));

  const second = await heal.pass();
  const spoken = await heal.run();
  expect(await heal.audit()).toContainEqual(expect.objectContaining({ kind: "run", outcome: "skipped" }));
  stuck.release();

  expect(second).toMatchObject({ code: 0, stop: "skipped", actions: [] });
  expect(spoken.stdout + spoken.stderr).toContain(`pid ${holder.child.pid}`);
  expect((await holder.finished).code).toBe(0);
});

test("a dry run does not wait for the lock", async ({ app, heal }) => {
  const { stuck } = await startStuckRepair(heal, await app("web"));

  const { stop, reasons } = await heal.pass("--dry-run");
  stuck.release();

  expect(stop).not.toBe("skipped");
  expect(reasons.web).toContain("500");
});

test("a killed holder's lock is taken over, audited, and its remedy ended", async ({ app, heal }) => {
  const web = await app("web");
  const { holder, remedyPid } = await startStuckRepair(heal, web);
  holder.child.kill("SIGKILL");
  await holder.finished;

  await healedAfterGrace(heal);

  expect(isAlive(remedyPid)).toBe(false);
  expect(web.restarts()).toBe(1);
  expect(await heal.audit()).toContainEqual(
    expect.objectContaining({ kind: "lock", text: expect.stringContaining(`pid ${holder.child.pid}`) }),
  );
  expect((await heal.run("log", "--verify")).code).toBe(0);
});

test("a holder frozen past its deadline is ended, and a person is told", async ({ app, heal, receiver }) => {
  const web = await app("web");
  const { holder } = await startStuckRepair(heal, web, SHORT_RUN);
  holder.child.kill("SIGSTOP");

  await waitFor("a takeover", async () => (await heal.pass()).stop !== "skipped", 90_000);

  expect((await holder.finished).code).toBeNull();
  await waitFor("the repair to be finished", async () => (await heal.pass()) && web.serves());
  expect(receiver.messages).toContainEqual(
    expect.objectContaining({ event: "notice", text: expect.stringContaining(`pid ${holder.child.pid}`) }),
  );
});

test("a run ends at its deadline, with its children, and says so", async ({ app, heal, receiver }) => {
  const { holder, remedyPid } = await startStuckRepair(heal, await app("web"), SHORT_RUN);

  const { code, tookMs } = await holder.finished;

  expect([1, 3]).toContain(code);
  expect(tookMs).toBeLessThan(DEADLINE_MS + 19_000);
  expect(isAlive(remedyPid)).toBe(false);
  await heal.pass();
  expect(receiver.events()[0]).toMatch(/^escalated/);
});

test("SIGTERM ends a run with its children, and the next run carries on", async ({ app, heal }) => {
  const { holder, remedyPid } = await startStuckRepair(heal, await app("web"));

  holder.child.kill("SIGTERM");

  expect((await holder.finished).code).not.toBe(0);
  await waitFor("the remedy to end", () => !isAlive(remedyPid), 10_000);
  await healedAfterGrace(heal);
});

test("kill -9 at every restart never refills the budget", async ({ app, heal, proxy, receiver }) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await web.break();
  let run = heal.start();
  for (let kills = 0; kills < 4; kills++) proxy.before(/^POST .*\/restart/, () => run.child.kill("SIGKILL"));

  await waitFor(
    "heal to give up",
    async () => {
      if ((await run.finished).code === 1) return true;
      // The restart outlives heal, and a run that met it halfway would rightly send a start as well.
      await waitFor("the restart to end", () => web.restarts() >= proxy.writes().length);
      run = heal.start();
      return false;
    },
    90_000,
  );

  expect(proxy.writes()).toHaveLength(2);
  expect(receiver.events()).toContain("escalated web");
});

test("heal's own unfinished restart is not taken for an operator's stop", async ({
  app,
  engine,
  heal,
  proxy,
}) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await web.sicken();
  // Some engines break a restart off after its stop when the client goes away.
  proxy.fail("hang", /^POST .*\/restart/);
  const run = heal.start();
  await waitFor("the restart", () => proxy.writes().length);
  await engine.docker("stop", "web");
  run.child.kill("SIGKILL");
  await run.finished;
  proxy.recover();

  expect(await heal.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web start done"],
  });
});

test("passes that start together make one repair", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ defaults: { settle: "20s" }, services: servicesOf(web) });
  await web.sicken();

  const passes = await Promise.all(Array.from({ length: 5 }, () => heal.pass()));

  expect(passes.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
  expect(web.restarts()).toBe(1);
});
