import { expect, test } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { Host, SETTLE_MS } from "./host.ts";

test("an incurable fault gets two restarts and one escalation in eleven passes", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });
  web.break();

  const passes = await host.passes(11);

  for (const pass of passes)
    expect(pass).toMatchObject({ code: 1, stop: "stalled", states: { web: "failing" } });
  expect(web.restarts()).toBe(2);
  expect(host.events()).toEqual(["escalated web"]);
  for (const told of ["500", "restart", "heal reset web"]) expect(host.messages[0]?.text).toContain(told);
});

test("a service that was given up on and recovered is repaired again", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });
  web.break();
  await host.pass();
  web.mend();
  expect((await host.pass()).code).toBe(0);

  web.sicken();

  expect(await host.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web restart done"],
  });
  expect(host.events()).toEqual(["escalated web", "resolved web"]);
  expect(host.messages[1]?.incident).toBe(host.messages[0]?.incident);
});

test("the hourly budget holds across recoveries, and a person hears of it", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });

  const stops: string[] = [];
  while (stops.length < 6) {
    web.sicken();
    stops.push((await host.pass()).stop);
  }

  expect(stops).toEqual([...Array(4).fill("goal-met"), "budget-spent", "budget-spent"]);
  expect(web.restarts()).toBe(4);
  expect(host.events()).toEqual(["escalated web"]);
});

test("the host's budget bounds repairs that run side by side", async () => {
  const host = new Host();
  const apps = [host.app("web"), host.app("api"), host.app("mail")];
  await host.adopt({ limits: { per_hour: 2 }, services: servicesOf(...apps) });
  for (const each of apps) each.sicken();

  expect(await host.pass()).toMatchObject({ code: 1, stop: "budget-spent" });
  expect(apps.map((each) => each.restarts()).sort()).toEqual([0, 1, 1]);
});

test("a new release gets repairs that the old one had used up", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ defaults: { attempts: 1 }, services: servicesOf(web) });
  web.break();
  expect((await host.pass()).stop).toBe("stalled");

  await web.remove();
  host.app("web", { imageId: "release-2" }).sicken();
  await host.wait(SETTLE_MS);

  expect(await host.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web restart done"],
  });
});
