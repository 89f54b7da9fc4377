import { expect, test } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { Host } from "./host.ts";

const STARTED = { code: 0, states: { web: "healed" }, actions: ["web start done"] };

test.for([0, 1, 137])("an exit with code %i that nobody asked for is a crash", async (code) => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });
  web.crash(code);

  expect(await host.pass()).toMatchObject(STARTED);
  expect(web.serves()).toBe(true);
});

test("with the events gone, a crash's exit code is enough for a start", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });
  web.crash(1);
  await host.wait();
  host.engine.forgetEvents();

  expect(await host.pass()).toMatchObject(STARTED);
});

test.for([0, 137, 143])("with the events gone, exit code %i is a question for a person", async (code) => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });
  web.crash(code);
  await host.wait();
  host.engine.forgetEvents();

  expect(await host.pass()).toMatchObject({ code: 1, stop: "needs-human", actions: [] });
  expect(host.events()).toEqual(["escalated web"]);
});

test("with the events gone, a restart policy that did not act shows a stop", async () => {
  const host = new Host();
  const web = host.app("web", { restart: "unless-stopped" });
  await host.adopt({ services: servicesOf(web) });
  web.stop();
  await host.wait();
  host.engine.forgetEvents();

  expect(await host.pass()).toMatchObject({ code: 0, states: { web: "held" }, actions: [] });
});

test("a container with no checks is healed once it stays up", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: { web: web.service({ http: undefined }) } });
  web.crash();

  expect(await host.pass()).toMatchObject(STARTED);
});

test("a container that dies at every start is not healed, and gets two starts", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: { web: web.service({ allow: ["start"], http: undefined }) } });
  web.doom();
  web.crash();

  for (const pass of await host.passes(2))
    expect(pass).toMatchObject({ code: 1, states: { web: "failing" } });
  expect(web.restarts()).toBe(2);
  expect(host.events()).toEqual(["escalated web"]);
});

test("a crash loop under Docker's restart policy is told once and left to Docker", async () => {
  const host = new Host();
  const web = host.app("web", { restart: "always" });
  await host.adopt({ defaults: { settle: "30s" }, services: servicesOf(web) });
  const crashAndReturn = async () => {
    web.crash();
    await host.world.clock.advance(60_000, () => web.serves());
    await host.wait();
  };
  for (let crashes = 0; crashes < 3; crashes++) await crashAndReturn();

  const first = await host.pass();
  await crashAndReturn();
  const second = await host.pass();

  for (const pass of [first, second]) expect(pass).toMatchObject({ code: 1, states: { web: "failing" } });
  expect(first.reasons.web).toMatch(/crash.loop/i);
  expect(host.writes).toEqual([]);
  expect(host.events()).toEqual(["escalated web"]);
});

test("after an engine restart, what no pass saw running is not started", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.restartEngine();
  host.policy({ services: servicesOf(web) });

  expect((await host.pass()).actions).toEqual([]);
  expect(web.box.status).toBe("exited");
});

test("a service that heal gave up on is started after a reboot, and its crash is told at once", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ defaults: { attempts: 1, settle: "1s" }, services: servicesOf(web) });
  web.break();
  expect((await host.pass()).stop).toBe("stalled");

  await host.restartEngine();
  expect((await host.pass()).actions).toEqual(["web start done"]);
  web.crash();
  expect((await host.passes(2)).flatMap(({ actions }) => actions)).toEqual([]);
  expect(host.events()).toEqual(["escalated web", "reminder web"]);
});
