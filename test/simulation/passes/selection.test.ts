import { expect, test } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { Host } from "./host.ts";

test("`container: web` does not match web-worker", async () => {
  const host = new Host();
  const [web, worker] = [host.app("web"), host.app("web-worker")];
  await host.adopt({ services: servicesOf(web) });
  worker.crash();

  expect(await host.pass()).toMatchObject({ code: 0, states: { web: "healthy" }, actions: [] });
  expect(worker.box.status).toBe("exited");
});

test("a selector that matches nothing is reported as missing", async () => {
  const host = new Host();
  host.app("web");
  host.policy({ services: { shop: { container: "wbe", allow: ["start"] } } });

  const pass = await host.pass();

  expect(pass).toMatchObject({ code: 1, states: { shop: "failing" }, actions: [] });
  expect(pass.reasons.shop).toContain("wbe");
  expect(host.events()).toEqual(["escalated shop"]);
});

test("a container that Swarm owns is left to it", async () => {
  const host = new Host();
  const labels = { "com.docker.swarm.service.id": "abc", "com.docker.swarm.task.id": "def" };
  const web = host.app("web", { labels });
  await host.adopt({ services: servicesOf(web) });
  web.sicken();

  expect((await host.pass()).reasons.web).toMatch(/swarm/i);
  expect(web.restarts()).toBe(0);
});
