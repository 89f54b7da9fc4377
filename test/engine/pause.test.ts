import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { StuckRemedy } from "../support/stuck-remedy.ts";
import { waitFor } from "../support/wait.ts";

test("after a pause, old trouble is not told again, cured trouble is closed and new is opened", async ({
  app,
  heal,
  receiver,
}) => {
  const [stays, recovers, breaks] = await Promise.all([app("stays"), app("recovers"), app("breaks")]);
  await heal.adopt({ defaults: { attempts: 1 }, services: servicesOf(stays, recovers, breaks) });
  await Promise.all([stays.break(), recovers.break()]);
  await heal.pass();
  expect(receiver.events().sort()).toEqual(["escalated recovers", "escalated stays"]);

  await heal.run("pause", "--for", "20m");
  await Promise.all([recovers.mend(), breaks.break()]);
  expect(await heal.pass()).toMatchObject({ states: { breaks: "held" }, actions: [] });
  await heal.run("resume");

  expect(await heal.pass()).toMatchObject({ code: 1, actions: ["breaks restart done"] });
  expect(receiver.events().slice(2).sort()).toEqual(["escalated breaks", "resolved recovers"]);
});

test("a pause of one service leaves the others watched", async ({ app, heal }) => {
  const apps = await Promise.all([app("web"), app("api")]);
  await heal.adopt({ services: servicesOf(...apps) });
  expect((await heal.run("pause", "web", "--for", "20m")).code).toBe(0);
  await Promise.all(apps.map((each) => each.crash()));

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "held", api: "healed" } });
});

test("a pause expires by itself", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  expect((await heal.run("pause", "--for", "2s")).code).toBe(0);
  await web.crash();

  await waitFor("a pass to heal it", async () => (await heal.pass()).states.web === "healed");

  expect(web.restarts()).toBe(1);
});

test("a pause takes hold of a repair under way, before its next action", async ({ app, heal }) => {
  const web = await app("web");
  const stuck = new StuckRemedy(heal.dir);
  await heal.adopt({
    services: {
      web: web.service({ allow: ["first", "restart"], attempts: 1, remedies: { first: { run: stuck.run } } }),
    },
  });
  await web.sicken();
  const repair = heal.pass();
  await stuck.begun();

  expect((await heal.run("pause", "web", "--for", "20m")).code).toBe(0);
  stuck.release();

  expect(await repair).toMatchObject({ code: 0, states: { web: "held" } });
  expect(web.restarts()).toBe(0);
  expect((await heal.pass()).states).toEqual({ web: "held" });
});

test("a pause needs a length and a known service", async ({ app, heal }) => {
  await heal.adopt({ services: servicesOf(await app("web")) });

  expect(await heal.run("pause", "web")).toMatchObject({ code: 2, stderr: expect.stringContaining("--for") });
  expect(await heal.run("pause", "wbe", "--for", "5m")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("web"),
  });
});

test("a maintenance window holds its services while it is open, in its own time zone", async ({
  app,
  heal,
}) => {
  const apps = await Promise.all([app("inside"), app("outside")]);
  await heal.adopt({ services: servicesOf(...apps) });
  await Promise.all(apps.map((each) => each.crash()));
  const hourInTokyo = (new Date().getUTCHours() + 9) % 24;
  const window = { cron: `0 ${hourInTokyo} * * *`, for: "2h" };
  heal.policy({
    services: servicesOf(...apps),
    maintenance: [
      { ...window, timezone: "Asia/Tokyo", services: ["inside"] },
      { ...window, timezone: "UTC", services: ["outside"] },
    ],
  });

  expect(await heal.pass()).toMatchObject({ code: 0, states: { inside: "held", outside: "healed" } });
});
