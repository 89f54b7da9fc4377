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

test("a live holder of the lock is named and left alone, and a dry run does not wait for it", async ({
  app,
  heal,
}) => {
  const { holder, stuck } = await startStuckRepair(heal, await app("web"));

  const second = await heal.pass();
  const spoken = await heal.run();
  const dry = await heal.pass("--dry-run");
  expect(await heal.audit()).toContainEqual(expect.objectContaining({ kind: "run", outcome: "skipped" }));
  stuck.release();

  expect(second).toMatchObject({ code: 0, stop: "skipped", actions: [] });
  expect(spoken.stdout + spoken.stderr).toContain(`pid ${holder.child.pid}`);
  expect(dry.stop).not.toBe("skipped");
  expect(dry.reasons.web).toContain("500");
  expect((await holder.finished).code).toBe(0);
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
  const frozenAtMs = Date.now();

  await waitFor("its deadline", () => Date.now() > frozenAtMs + DEADLINE_MS);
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

test("passes that start together make one repair", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ defaults: { settle: "20s" }, services: servicesOf(web) });
  await web.sicken();

  const passes = await Promise.all(Array.from({ length: 5 }, () => heal.pass()));

  expect(passes.map(({ code }) => code)).toEqual([0, 0, 0, 0, 0]);
  expect(web.restarts()).toBe(1);
});
