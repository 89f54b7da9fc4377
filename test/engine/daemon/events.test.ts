import { existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { test } from "../../support/bed.ts";
import { startDaemon } from "../../support/daemon.ts";
import { waitFor } from "../../support/wait.ts";

test("events alone bring a repair, an operator's stop stays, and an idle daemon leaves the lock free", async ({
  app,
  heal,
  engine,
  receiver,
}) => {
  const [web, worker] = await Promise.all([app("web", { healthcheck: true }), app("worker")]);
  heal.policy({ services: servicesOf(web, worker) });
  const daemon = await startDaemon(heal);

  writeFileSync(join(web.stateDir, "sick"), "");
  await daemon.says("web is healed");
  await worker.crash();
  await daemon.says("worker is healed");
  await engine.docker("stop", "worker");
  await daemon.says("worker is held");

  expect([web.restarts(), worker.restarts()]).toEqual([1, 1]);
  expect(await heal.pass()).toMatchObject({
    code: 0,
    stop: "goal-met",
    states: { web: "healthy", worker: "held" },
  });
  expect(receiver.events()).toEqual(["notice worker"]);
  expect(await heal.run("daemon")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("already runs"),
  });
});

test("it heals after the engine was restarted under it, and tells of a long outage once", async ({
  app,
  heal,
  engine,
  receiver,
}) => {
  const web = await app("web");
  heal.policy({ services: servicesOf(web) });
  const daemon = await startDaemon(heal);

  await engine.stop();
  await waitFor("word of the engine", () => receiver.events().length > 0);
  await engine.start();
  await daemon.says("web is healed");
  await web.crash();

  await waitFor("a second repair", async () => web.restarts() === 2 && (await web.serves()));
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
});

test("one slow repair does not delay another service's, and SIGTERM ends it on record", async ({
  app,
  heal,
}) => {
  const [slow, quick] = await Promise.all([app("slow"), app("quick")]);
  const begun = join(heal.dir, "begun");
  const remedies = { think: { run: ["sh", "-c", `touch ${begun}; exec sleep 600`], timeout: "10m" } };
  heal.policy({ services: { slow: slow.service({ allow: ["think"], remedies }), quick: quick.service() } });
  const daemon = await startDaemon(heal);

  await slow.crash();
  await waitFor("the slow remedy", () => existsSync(begun));
  await quick.crash();
  await daemon.says("quick is healed");
  daemon.child.kill("SIGTERM");

  expect((await daemon.finished).code).toBe(0);
  const outcomes = (await heal.audit()).filter(({ kind }) => kind === "outcome");
  expect(outcomes.map(({ action, outcome }) => `${action} ${outcome}`)).toEqual([
    "start done",
    "think failed",
  ]);
  expect(readdirSync(join(heal.stateDir, "leases"))).toEqual([]);
});

test("SIGHUP loads a new policy, and keeps the old one, loudly, if the new is invalid", async ({
  app,
  heal,
  receiver,
}) => {
  const [web, worker] = await Promise.all([app("web"), app("worker")]);
  heal.policy({ services: servicesOf(web) });
  const daemon = await startDaemon(heal);

  heal.policyText("version: 1\nservcies: {}\n");
  daemon.child.kill("SIGHUP");
  await daemon.says("keeps its old policy");
  await web.crash();
  await daemon.says("web is healed");
  expect(receiver.events()).toEqual(["escalated"]);

  heal.policy({ services: servicesOf(web, worker) });
  daemon.child.kill("SIGHUP");
  await daemon.says("worker is healthy");
  await waitFor("the all-clear", () => receiver.events().includes("resolved"));
});

test("with autoheal's variables and labels it needs no policy", async ({ app, heal, proxy, receiver }) => {
  const [web, batch, spared, unchecked] = await Promise.all([
    app("web", { healthcheck: true, labels: { "autoheal.stop.timeout": "7" } }),
    app("batch", { healthcheck: true }),
    app("spared", { healthcheck: true, labels: { autoheal: "False" } }),
    app("unchecked"),
  ]);
  Object.assign(heal.env, { AUTOHEAL_CONTAINER_LABEL: "all", WEBHOOK_URL: receiver.url });
  await (await startDaemon(heal)).says("batch is healthy");

  await Promise.all([spared.sicken(), unchecked.crash(), batch.crash()]);
  writeFileSync(join(web.stateDir, "sick"), "");
  await waitFor("word of the cure", () => receiver.messages[0]);

  expect(receiver.messages).toEqual([{ content: expect.stringContaining("web was healed") }]);
  expect(proxy.writes()).toEqual([expect.stringMatching(/restart\?t=7$/)]);
});

test("whole passes inspect a steady container once, and again after an event, and still find its sickness", async ({
  app,
  heal,
  engine,
  proxy,
}) => {
  const web = await app("web");
  heal.policy({ defaults: { tolerate: "1s" }, services: servicesOf(web) });
  proxy.ageContainers();
  const daemon = await startDaemon(heal, "--interval", "200ms");
  const count = (pattern: RegExp) => proxy.requests.filter((line) => pattern.test(line)).length;
  const inspectionsInTenPasses = async () => {
    const [lists, inspections] = [/containers\/json/, /containers\/\w+\/json/];
    const [listed, inspected] = [count(lists), count(inspections)];
    await waitFor("ten passes", () => count(lists) >= listed + 10);
    return count(inspections) - inspected;
  };
  // The slow pass looks afresh, and so does a probe that a busy machine has made late.
  await waitFor("ten passes with no inspection", async () => (await inspectionsInTenPasses()) === 0);

  const before = count(/containers\/\w+\/json/);
  await engine.docker("kill", "--signal", "WINCH", "web");
  await waitFor("another inspection", () => count(/containers\/\w+\/json/) > before);

  await web.sicken();
  await daemon.says("web is healed");
  expect(web.restarts()).toBe(1);
});
