import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { writeImageArchive } from "../support/image.ts";
import { sandboxPath } from "../support/sandbox.ts";
import { Shop } from "../support/shop.ts";

const WORKERS = { worker: { compose: "shop/worker", replicas: 2, allow: ["start", "restart"] } };

test("`container: web` does not match web-worker", async ({ app, heal }) => {
  const [web, worker] = await Promise.all([app("web"), app("web-worker")]);
  await heal.adopt({ services: servicesOf(web) });
  await worker.crash();

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healthy" }, actions: [] });
  expect(await worker.status()).toBe("exited");
});

test("a selector that matches nothing is reported as missing", async ({ app, heal, receiver }) => {
  await app("web");
  heal.policy({ services: { shop: { container: "wbe", allow: ["start"] } } });

  const pass = await heal.pass();

  expect(pass).toMatchObject({ code: 1, states: { shop: "failing" }, actions: [] });
  expect(pass.reasons.shop).toContain("wbe");
  expect(receiver.events()).toEqual(["escalated shop"]);
});

test("with no policy file, only labelled containers are repaired", async ({ app, heal }) => {
  const apps = await Promise.all([
    app("ours", { healthcheck: true, labels: { heal: "true" } }),
    app("theirs", { healthcheck: true, labels: { autoheal: "true" } }),
    app("plain", { healthcheck: true }),
  ]);
  await Promise.all(apps.map((each) => each.sicken()));

  const pass = await heal.pass();

  expect([pass.code, pass.states]).toEqual([0, { ours: "healed", theirs: "healed" }]);
  expect(apps.map((each) => each.restarts())).toEqual([1, 1, 0]);
});

test("nothing to watch is not taken for all well", async ({ app, heal }) => {
  await app("plain");

  const { code, stdout, stderr } = await heal.run();

  expect(code).toBe(3);
  expect(stdout + stderr).toContain("heal init");
});

test("only the failing replica is restarted", async ({ engine, heal, proxy }) => {
  const shop = await new Shop(engine).up("--scale=worker=2", "worker");
  await heal.adopt({ defaults: { settle: "20s" }, services: WORKERS });
  await shop.sicken("shop-worker-2");

  expect(await heal.pass()).toMatchObject({ code: 0, states: { worker: "healed" } });
  const { Id } = await engine.api.getContainer("shop-worker-2").inspect();
  expect(proxy.writes()).toEqual([expect.stringContaining(`/${Id}/restart`)]);
});

test("too few replicas need a person, and a one-off container is no replica", async ({
  engine,
  heal,
  receiver,
}) => {
  const shop = await new Shop(engine).up("worker");
  await shop.compose("run", "--detach", "worker");
  heal.policy({ defaults: { deploy_grace: "0s" }, services: WORKERS });

  expect(await heal.pass()).toMatchObject({ code: 1, states: { worker: "failing" }, actions: [] });
  expect(receiver.events()).toEqual(["escalated worker"]);
});

test("a container that Swarm owns is left to it", async ({ app, heal }) => {
  const labels = { "com.docker.swarm.service.id": "abc", "com.docker.swarm.task.id": "def" };
  const web = await app("web", { labels });
  await heal.adopt({ services: servicesOf(web) });
  await web.sicken();

  expect((await heal.pass()).reasons.web).toMatch(/swarm/i);
  expect(web.restarts()).toBe(0);
});

test("heal never repairs the container that it runs in", async ({ app, engine, heal }) => {
  await writeImageArchive(`${engine.dir}/node.tar`, process.execPath, "flock");
  await engine.importImage("heal-host", [], `${engine.dir}/node.tar`);
  const mounts = [`${engine.socket}:/var/run/docker.sock`, `${sandboxPath("package")}:/heal:ro`];
  const own = await app("watchdog", {
    image: "heal-host",
    healthcheck: true,
    labels: { heal: "true" },
    flags: ["--hostname=renamed", ...mounts.map((mount) => `--volume=${mount}`)],
  });
  await own.sicken();
  heal.command = ["docker", "exec", "watchdog", "node", "/heal/dist/heal.js"];

  expect(await heal.pass()).toMatchObject({ code: 1, states: { watchdog: "failing" } });
  expect(own.history()).toEqual(["start"]);
});
