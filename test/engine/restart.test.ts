import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { waitFor } from "../support/wait.ts";

test("a healthy service, and a slow starter inside its start period, are only looked at", async ({
  app,
  heal,
  proxy,
  receiver,
}) => {
  const [web, slow] = await Promise.all([
    app("web", { healthcheck: true }),
    app("slow", { healthcheck: true, startDelaySeconds: 600, flags: ["--health-start-period=10m"] }),
  ]);
  heal.policy({ defaults: { settle: undefined }, services: servicesOf(web, slow) });
  await waitFor("two failed probes", async () => (await slow.inspect()).State.Health?.Log[1]);

  const pass = await heal.pass();

  expect(pass).toMatchObject({
    code: 0,
    stop: "goal-met",
    states: { web: "healthy", slow: "starting" },
    actions: [],
  });
  expect(pass.report).toMatchObject({ loop: "watch", dry_run: false });
  expect(proxy.writes()).toEqual([]);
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
