import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { waitFor } from "../support/wait.ts";

test("a healthy service is only looked at", async ({ app, heal, proxy, receiver }) => {
  heal.policy({ services: servicesOf(await app("web", { healthcheck: true })) });

  const pass = await heal.pass();

  expect(pass).toMatchObject({ code: 0, stop: "goal-met", states: { web: "healthy" }, actions: [] });
  expect(pass.report).toMatchObject({ loop: "watch", dry_run: false });
  expect(proxy.writes()).toEqual([]);
  expect(receiver.events()).toEqual([]);
});

test("an unhealthy service gets one restart, and is healed only once it serves", async ({ app, heal }) => {
  const web = await app("web", { startDelaySeconds: 2 });
  await waitFor("web to serve", () => web.serves());
  await heal.adopt({ defaults: { settle: "60s" }, services: servicesOf(web) });
  await web.sicken();

  const pass = await heal.pass();

  expect(await web.serves()).toBe(true);
  expect(pass).toMatchObject({ code: 0, states: { web: "healed" }, actions: ["web restart done"] });
  expect(pass.reasons.web).toContain("500");
  expect(pass.tookMs).toBeLessThan(30_000);
  expect(web.restarts()).toBe(1);
});

test("Docker's own `unhealthy` is enough for a restart", async ({ app, heal }) => {
  const web = await app("web", { healthcheck: true });
  heal.policyText("version: 1\nservices:\n  web: { container: web, allow: [restart] }\n");
  await web.sicken();

  expect(await heal.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web restart done"],
  });
  expect((await web.inspect()).State.Health?.Status).toBe("healthy");
});

test("one miss just after a repair brings no second restart", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ defaults: { tolerate: "4s" }, services: servicesOf(web) });
  await web.sicken();
  expect((await heal.pass()).states).toEqual({ web: "healed" });

  web.missOnce();

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healthy" }, actions: [] });
  expect(web.restarts()).toBe(1);
});

test("a failure with much of `tolerate` left is degraded, and left to the next pass", async ({
  app,
  heal,
}) => {
  const web = await app("web");
  await heal.adopt({ defaults: { tolerate: "5m" }, services: servicesOf(web) });
  await web.sicken();

  const pass = await heal.pass();

  expect(pass).toMatchObject({ code: 0, states: { web: "degraded" }, actions: [] });
  expect(pass.tookMs).toBeLessThan(20_000);
});

test("a slow starter inside its start period is untouched", async ({ app, heal, receiver }) => {
  const web = await app("web", {
    healthcheck: true,
    startDelaySeconds: 600,
    flags: ["--health-start-period=10m"],
  });
  heal.policy({ defaults: { settle: undefined }, services: servicesOf(web) });
  await waitFor("two failed probes", async () => (await web.inspect()).State.Health?.Log[1]);

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "starting" }, actions: [] });
  expect(receiver.events()).toEqual([]);
});

test("a restart waits for a slow shutdown, as the container's stop timeout allows", async ({ app, heal }) => {
  const web = await app("web", { stopDelaySeconds: 12, flags: ["--stop-timeout=40"] });
  await heal.adopt({ services: servicesOf(web) });
  await web.sicken();

  const pass = await heal.pass();

  expect(pass).toMatchObject({ code: 0, actions: ["web restart done"] });
  expect(web.history()).toEqual(["start", "stopping", "stopped", "start"]);
});

test("a service with no `allow` is reported and never touched", async ({ app, heal, proxy, receiver }) => {
  const web = await app("web");
  await heal.adopt({ services: { web: web.service({ allow: undefined }) } });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 1, stop: "needs-human", states: { web: "failing" } });
  expect(proxy.writes()).toEqual([]);
  expect(receiver.events()).toEqual(["escalated web"]);
});

test("a permission allows until its date, and no longer", async ({ app, heal }) => {
  const [lapsed, valid] = await Promise.all([app("lapsed"), app("valid")]);
  const until = (date: string) => ({ allow: [{ action: "restart", why: "it leaks", until: date }] });
  await heal.adopt({
    services: { lapsed: lapsed.service(until("2020-01-01")), valid: valid.service(until("2999-01-01")) },
  });
  await Promise.all([lapsed.sicken(), valid.sicken()]);

  expect(await heal.pass()).toMatchObject({ code: 1, states: { lapsed: "failing", valid: "healed" } });
  expect(lapsed.restarts()).toBe(0);
});

test("independent services are repaired side by side", async ({ app, heal, proxy }) => {
  const apps = await Promise.all([app("web"), app("api")]);
  await heal.adopt({ services: servicesOf(...apps) });
  await Promise.all(apps.map((each) => each.sicken()));
  let overlapped = false;
  proxy.before(/^POST .*\/restart/, async () => {
    overlapped = await waitFor("the other restart", () => proxy.writes().length > 1, 10_000).catch(
      () => false,
    );
  });

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healed", api: "healed" } });
  expect(overlapped).toBe(true);
});
