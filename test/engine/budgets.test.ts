import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { SETTLE_MS } from "../support/heal.ts";
import { APP_IMAGE } from "../support/image.ts";

test("an incurable fault gets two restarts and one escalation in eleven passes", async ({
  app,
  heal,
  receiver,
}) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await web.break();

  const passes = await heal.passes(11);

  for (const pass of passes)
    expect(pass).toMatchObject({ code: 1, stop: "stalled", states: { web: "failing" } });
  expect(web.restarts()).toBe(2);
  expect(receiver.events()).toEqual(["escalated web"]);
  for (const told of ["500", "restart", "heal reset web"]) expect(receiver.messages[0]?.text).toContain(told);
});

test("a service that was given up on and recovered is repaired again", async ({ app, heal, receiver }) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await web.break();
  await heal.pass();
  await web.mend();
  expect((await heal.pass()).code).toBe(0);

  await web.sicken();

  expect(await heal.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web restart done"],
  });
  expect(receiver.events()).toEqual(["escalated web", "resolved web"]);
  expect(receiver.messages[1]?.incident).toBe(receiver.messages[0]?.incident);
});

test("the hourly budget holds across recoveries, and a person hears of it", async ({
  app,
  heal,
  receiver,
}) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });

  const stops: string[] = [];
  while (stops.length < 6) {
    await web.sicken();
    stops.push((await heal.pass()).stop);
  }

  expect(stops).toEqual([...Array(4).fill("goal-met"), "budget-spent", "budget-spent"]);
  expect(web.restarts()).toBe(4);
  expect(receiver.events()).toEqual(["escalated web"]);
});

test("the host's budget bounds repairs that run side by side", async ({ app, heal }) => {
  const apps = await Promise.all([app("web"), app("api"), app("mail")]);
  await heal.adopt({ limits: { per_hour: 2 }, services: servicesOf(...apps) });
  await Promise.all(apps.map((each) => each.sicken()));

  expect(await heal.pass()).toMatchObject({ code: 1, stop: "budget-spent" });
  expect(apps.map((each) => each.restarts()).sort()).toEqual([0, 1, 1]);
});

test("`heal reset` clears the budgets and lets repairs start again", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ defaults: { per_hour: 1 }, services: servicesOf(web) });
  await web.sicken();
  await heal.pass();
  await web.sicken();
  expect((await heal.pass()).stop).toBe("budget-spent");

  expect((await heal.run("reset", "web")).code).toBe(0);

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healed" } });
  expect(await heal.audit()).toContainEqual(expect.objectContaining({ kind: "reset", service: "web" }));
});

test("a new release gets repairs that the old one had used up", async ({ app, engine, heal }) => {
  const web = await app("web");
  await heal.adopt({ defaults: { attempts: 1 }, services: servicesOf(web) });
  await web.break();
  expect((await heal.pass()).stop).toBe("stalled");

  await engine.docker("rm", "--force", "web");
  await engine.importImage(APP_IMAGE, ["ENV RELEASE=2"]);
  await web.mend();
  await web.run();
  await web.sicken();
  await web.reachesAge(SETTLE_MS);

  expect(await heal.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web restart done"],
  });
});
