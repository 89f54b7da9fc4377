import { expect, test } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { Host } from "./host.ts";

test("one miss just after a repair brings no second restart", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ defaults: { tolerate: "4s" }, services: servicesOf(web) });
  web.sicken();
  expect((await host.pass()).states).toEqual({ web: "healed" });

  web.missOnce();

  expect(await host.pass()).toMatchObject({ code: 0, states: { web: "healthy" }, actions: [] });
  expect(web.restarts()).toBe(1);
});

test("a failure with much of `tolerate` left is degraded, and left to the next pass", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ defaults: { tolerate: "5m" }, services: servicesOf(web) });
  web.sicken();

  const pass = await host.pass();

  expect(pass).toMatchObject({ code: 0, states: { web: "degraded" }, actions: [] });
  expect(pass.tookMs).toBeLessThan(20_000);
});

test("a service with no `allow` is reported and never touched", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: { web: web.service({ allow: undefined }) } });
  web.sicken();

  expect(await host.pass()).toMatchObject({ code: 1, stop: "needs-human", states: { web: "failing" } });
  expect(host.writes).toEqual([]);
  expect(host.events()).toEqual(["escalated web"]);
});

test("a permission allows until its date, and no longer", async () => {
  const host = new Host();
  const [lapsed, valid] = [host.app("lapsed"), host.app("valid")];
  const until = (date: string) => ({ allow: [{ action: "restart", why: "it leaks", until: date }] });
  await host.adopt({
    services: { lapsed: lapsed.service(until("2020-01-01")), valid: valid.service(until("2999-01-01")) },
  });
  lapsed.sicken();
  valid.sicken();

  expect(await host.pass()).toMatchObject({ code: 1, states: { lapsed: "failing", valid: "healed" } });
  expect(lapsed.restarts()).toBe(0);
});

test("independent services are repaired side by side", async () => {
  const host = new Host();
  const apps = ["web", "api"].map((name) => host.app(name, { stopDelayMs: 5000 }));
  await host.adopt({ services: servicesOf(...apps) });
  for (const each of apps) each.sicken();
  const firstIsBack = [];
  host.beforeWrite = () => firstIsBack.push(apps.some((each) => each.restarts() > 0));

  expect(await host.pass()).toMatchObject({ code: 0, states: { web: "healed", api: "healed" } });
  expect(firstIsBack).toEqual([false, false]);
});

test("a remedy that is defined but not allowed never runs", async () => {
  const host = new Host();
  const web = host.app("web");
  const remedies = { cure: { exec: ["rm", "/state/sick"] } };
  await host.adopt({ services: { web: web.service({ allow: ["start"], remedies }) } });
  web.sicken();

  expect((await host.pass()).code).toBe(1);
  expect(web.serves()).toBe(false);
});

test("an `exec` remedy is skipped for a container that is down", async () => {
  const host = new Host();
  const web = host.app("web");
  const remedies = { tidy: { exec: ["true"] } };
  await host.adopt({ services: { web: web.service({ allow: ["tidy", "start"], remedies }) } });
  web.crash();

  expect(await host.pass()).toMatchObject({ code: 0, actions: ["web start done"] });
});
