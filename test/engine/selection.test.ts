import { expect } from "vitest";
import { test } from "../support/bed.ts";
import { writeImageArchive } from "../support/image.ts";
import { sandboxPath } from "../support/sandbox.ts";
import { Shop } from "../support/shop.ts";

const WORKERS = { worker: { compose: "shop/worker", replicas: 2, allow: ["start", "restart"] } };

test("with no policy file, only labelled containers are repaired, and having none is not all well", async ({
  app,
  heal,
}) => {
  const plain = await app("plain", { healthcheck: true });
  const { code, stdout, stderr } = await heal.run();
  expect(code).toBe(3);
  expect(stdout + stderr).toContain("heal init");

  const apps = await Promise.all([
    app("ours", { healthcheck: true, labels: { heal: "true" } }),
    app("theirs", { healthcheck: true, labels: { autoheal: "true" } }),
    plain,
  ]);
  await Promise.all(apps.map((each) => each.sicken()));

  const pass = await heal.pass();

  expect([pass.code, pass.states]).toEqual([0, { ours: "healed", theirs: "healed" }]);
  expect(apps.map((each) => each.restarts())).toEqual([1, 1, 0]);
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
