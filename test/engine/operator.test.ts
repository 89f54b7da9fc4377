import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { Shop } from "../support/shop.ts";

const HELD = { code: 0, states: { web: "held" }, actions: [] };

test("a stop is remembered after the engine has forgotten it", async ({ app, engine, heal, receiver }) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await engine.docker("kill", "web");
  expect(await heal.pass()).toMatchObject(HELD);

  await engine.forgetEvents();

  expect(await heal.pass()).toMatchObject(HELD);
  expect(receiver.events()).toEqual(["notice web"]);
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
