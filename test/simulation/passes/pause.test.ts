import { expect, test } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { Host } from "./host.ts";

const MINUTE = 60_000;

test("after a pause, old trouble is not told again, cured trouble is closed and new is opened", async () => {
  const host = new Host();
  const [stays, recovers, breaks] = [host.app("stays"), host.app("recovers"), host.app("breaks")];
  await host.adopt({ defaults: { attempts: 1 }, services: servicesOf(stays, recovers, breaks) });
  stays.break();
  recovers.break();
  await host.pass();
  expect(host.events().sort()).toEqual(["escalated recovers", "escalated stays"]);

  host.pause(20 * MINUTE);
  recovers.mend();
  breaks.break();
  expect(await host.pass()).toMatchObject({ states: { breaks: "held" }, actions: [] });
  host.resume();

  expect(await host.pass()).toMatchObject({ code: 1, actions: ["breaks restart done"] });
  expect(host.events().slice(2).sort()).toEqual(["escalated breaks", "resolved recovers"]);
});

test("a pause of one service leaves the others watched", async () => {
  const host = new Host();
  const apps = [host.app("web"), host.app("api")];
  await host.adopt({ services: servicesOf(...apps) });
  host.pause(20 * MINUTE, "web");
  for (const each of apps) each.crash();

  expect(await host.pass()).toMatchObject({ code: 0, states: { web: "held", api: "healed" } });
});

test("a pause holds a container that another service selects too, and none of that service's others", async () => {
  const host = new Host();
  const [web, api] = ["web", "api"].map((name) => host.app(name, { labels: { tier: "front" } }));
  const front = { label: "tier=front", allow: ["start"] };
  await host.adopt({ services: { web: web.service(), front } });
  host.pause(20 * MINUTE, "web");

  api.crash();
  expect((await host.pass()).states).toEqual({ web: "held", front: "healed" });
  web.crash();
  expect(await host.pass()).toMatchObject({
    states: { web: "held", front: "held" },
    reasons: { front: expect.stringMatching(/^paused until .* \(as web\)/) },
  });
  expect(host.writes).toEqual(["start api"]);
});

test("a pause expires by itself", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });
  host.pause(2000);
  web.crash();

  expect((await host.pass()).states).toEqual({ web: "held" });
  await host.wait(2000);
  expect((await host.pass()).states).toEqual({ web: "healed" });

  expect(web.restarts()).toBe(1);
});

test("a maintenance window holds its services while it is open, in its own time zone", async () => {
  const host = new Host();
  const apps = [host.app("inside"), host.app("outside")];
  await host.adopt({ services: servicesOf(...apps) });
  for (const each of apps) each.crash();
  const hourInTokyo = (new Date(host.world.clock.nowMs()).getUTCHours() + 9) % 24;
  const window = { cron: `0 ${hourInTokyo} * * *`, for: "2h" };
  host.policy({
    services: servicesOf(...apps),
    maintenance: [
      { ...window, timezone: "Asia/Tokyo", services: ["inside"] },
      { ...window, timezone: "UTC", services: ["outside"] },
    ],
  });

  expect(await host.pass()).toMatchObject({ code: 0, states: { inside: "held", outside: "healed" } });
});
