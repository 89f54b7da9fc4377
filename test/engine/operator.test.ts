import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { Shop } from "../support/shop.ts";
import { waitFor } from "../support/wait.ts";

const HELD = { code: 0, states: { web: "held" }, actions: [] };

test.for(["healthy", "unhealthy"])(
  "a service stopped while %s stays stopped, and that is said once",
  async (health, { app, engine, heal, receiver }) => {
    const web = await app("web", { healthcheck: true });
    await heal.adopt({ services: servicesOf(web) });
    if (health === "unhealthy") await web.sicken();

    await engine.docker("stop", "web");

    expect(await heal.passes(3)).toMatchObject([HELD, HELD, HELD]);
    expect(await web.status()).toBe("exited");
    expect(receiver.events()).toEqual(["notice web"]);
  },
);

test("a stop whose 8 s shutdown is still under way is not undone", async ({
  app,
  engine,
  heal,
  receiver,
}) => {
  const web = await app("web", { stopDelaySeconds: 8 });
  await heal.adopt({ services: servicesOf(web) });
  await web.sicken();
  const stopping = engine.docker("stop", "web");
  await waitFor("the shutdown to begin", () => web.history().includes("stopping"));

  expect(await heal.pass()).toMatchObject(HELD);
  await stopping;

  expect(await heal.passes(2)).toMatchObject([HELD, HELD]);
  expect(web.restarts()).toBe(0);
  expect(receiver.events()).toEqual(["notice web"]);
});

test("a stop between plan and action is not undone", async ({ app, engine, heal, proxy, receiver }) => {
  const apps = await Promise.all([app("web"), app("api")]);
  await heal.adopt({ limits: { parallel: 1 }, services: servicesOf(...apps) });
  await Promise.all(apps.map((each) => each.sicken()));
  // Both restarts are planned, and the second waits for the only slot.
  let waiting = "";
  proxy.before(/^POST .*\/restart/, async () => {
    const first = proxy.writes()[0]?.split("/")[2] ?? "";
    waiting = (await engine.api.getContainer(first).inspect()).Name === "/web" ? "api" : "web";
    await engine.docker("stop", waiting);
  });

  const passes = await heal.passes(2);

  for (const { code, states } of passes) expect([code, states[waiting]]).toEqual([0, "held"]);
  expect(proxy.writes()).toHaveLength(1);
  expect(receiver.events()).toEqual([`notice ${waiting}`]);
});

test("a stop is remembered after the engine has forgotten it", async ({ app, engine, heal, receiver }) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await engine.docker("kill", "web");
  expect(await heal.pass()).toMatchObject(HELD);

  await engine.forgetEvents();

  expect(await heal.pass()).toMatchObject(HELD);
  expect(receiver.events()).toEqual(["notice web"]);
});

test("`when_stopped: start` overrules a stop", async ({ app, engine, heal }) => {
  const web = await app("web");
  await heal.adopt({ services: { web: web.service({ when_stopped: "start" }) } });
  await engine.docker("stop", "web");

  expect(await heal.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web start done"],
  });
});

test("a container paused for a backup is untouched, until a fresh probe", async ({
  app,
  engine,
  heal,
  receiver,
}) => {
  const web = await app("web", { flags: ["--health-cmd=app probe", "--health-interval=10s"] });
  await web.becomes("healthy");
  await heal.adopt({ defaults: { tolerate: undefined }, services: servicesOf(web) });

  await engine.docker("pause", "web");
  expect(await heal.pass()).toMatchObject(HELD);
  expect(await web.status()).toBe("paused");

  await engine.docker("unpause", "web");
  expect((await web.inspect()).State.Health?.Status).toBe("unhealthy");
  expect(await heal.pass()).toMatchObject({ code: 0, actions: [] });

  await web.becomes("healthy");
  expect((await heal.pass()).states).toEqual({ web: "healthy" });
  expect(web.restarts()).toBe(0);
  expect(receiver.events()).toEqual([]);
});

test("neither container is touched while `compose up` replaces an unhealthy one", async ({
  engine,
  heal,
  proxy,
}) => {
  const shop = await new Shop(engine).up("worker");
  await heal.adopt({ services: { worker: { compose: "shop/worker", allow: ["start", "restart"] } } });
  await shop.sicken("shop-worker-1");
  // Compose goes through the proxy, to be held once the new container is created.
  heal.env.DOCKER_HOST = engine.host;
  let during: unknown;
  proxy.before(/^POST .*\/stop/, async () => {
    during = { ...(await heal.pass()), containers: (await engine.api.listContainers({ all: true })).length };
  });

  await new Shop(engine, proxy.host).up("--force-recreate", "worker");

  expect(during).toMatchObject({ code: 0, states: { worker: "held" }, actions: [], containers: 2 });
  expect(await heal.pass()).toMatchObject({ states: { worker: "healthy" }, actions: [] });
});

test("a removed container may be a deploy at first, and is down later", async ({
  app,
  engine,
  heal,
  receiver,
}) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await engine.docker("rm", "--force", "web");
  expect(await heal.pass()).toMatchObject(HELD);
  expect(receiver.events()).toEqual([]);

  heal.policy({ defaults: { deploy_grace: "1ms" }, services: servicesOf(web) });

  expect(await heal.pass()).toMatchObject({ code: 1, states: { web: "failing" }, actions: [] });
  expect(receiver.events()).toEqual(["escalated web"]);
});
