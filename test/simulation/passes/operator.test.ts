import { expect, test } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { PROBE_EVERY_MS } from "../model/box.ts";
import { Host } from "./host.ts";

const HELD = { code: 0, states: { web: "held" }, actions: [] };

test.for(["healthy", "unhealthy"])(
  "a service stopped while %s stays stopped, and that is said once",
  async (health) => {
    const host = new Host();
    const web = host.app("web", { healthcheck: true });
    await host.adopt({ services: servicesOf(web) });
    if (health === "unhealthy") web.sicken();
    await host.wait(PROBE_EVERY_MS);
    host.engine.runHealthchecks();
    expect(web.box.health.status).toBe(health);

    web.stop();

    expect(await host.passes(3)).toMatchObject([HELD, HELD, HELD]);
    expect(web.box.status).toBe("exited");
    expect(host.events()).toEqual(["notice web"]);
  },
);

test("a stop whose 8 s shutdown is still under way is not undone", async () => {
  const host = new Host();
  const web = host.app("web", { stopDelayMs: 8000 });
  await host.adopt({ services: servicesOf(web) });
  web.sicken();
  web.stop();

  expect(await host.pass()).toMatchObject(HELD);
  expect(web.box.status).toBe("running");
  await host.wait(8000);

  expect(await host.passes(2)).toMatchObject([HELD, HELD]);
  expect(web.restarts()).toBe(0);
  expect(host.events()).toEqual(["notice web"]);
});

test("a stop between plan and action is not undone", async () => {
  const host = new Host();
  const apps = [host.app("web"), host.app("api")];
  await host.adopt({ limits: { parallel: 1 }, services: servicesOf(...apps) });
  for (const each of apps) each.sicken();
  // Both restarts are planned, and the second waits for the only slot.
  let waiting = "";
  host.beforeWrite = (first) => {
    const second = apps.find((each) => each !== first);
    waiting = second.name;
    second.stop();
  };

  const passes = await host.passes(2);

  for (const { code, states } of passes) expect([code, states[waiting]]).toEqual([0, "held"]);
  expect(host.writes).toHaveLength(1);
  expect(host.events()).toEqual([`notice ${waiting}`]);
});

test("`when_stopped: start` overrules a stop", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: { web: web.service({ when_stopped: "start" }) } });
  web.stop();

  expect(await host.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web start done"],
  });
});

test("a removed container may be a deploy at first, and is down later", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });
  await web.remove();
  expect(await host.pass()).toMatchObject(HELD);
  expect(host.events()).toEqual([]);

  host.policy({ defaults: { deploy_grace: "1ms" }, services: servicesOf(web) });

  expect(await host.pass()).toMatchObject({ code: 1, states: { web: "failing" }, actions: [] });
  expect(host.events()).toEqual(["escalated web"]);
});

test("a replica that an operator has stopped does not keep its sibling's incident open", async () => {
  const host = new Host();
  const [one, two] = ["one", "two"].map((name) => host.app(name, { labels: { role: "web" } }));
  await host.adopt({ defaults: { attempts: 1 }, services: { web: { label: "role=web", allow: ["start"] } } });
  two.stop();

  for (const _ of [1, 2]) {
    one.crash();
    expect(await host.pass()).toMatchObject({
      code: 0,
      states: { web: "healed" },
      actions: ["web start done"],
    });
  }
  expect((await host.pass()).states).toEqual({ web: "held" });
});
