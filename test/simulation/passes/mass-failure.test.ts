import { expect, test } from "vitest";
import { servicesOf } from "../../support/app.ts";
import { Host } from "./host.ts";

const FAILING = ["web", "api", "mail", "search", "billing"];

test("when five of six fail together, the rest follow once the first is cured", async () => {
  const host = new Host();
  const failing = FAILING.map((name) => host.app(name));
  await host.adopt({ defaults: { settle: "20s" }, services: servicesOf(host.app("sound"), ...failing) });
  for (const each of failing) each.sicken();

  expect((await host.pass()).code).toBe(0);

  expect(failing.map((each) => each.restarts())).toEqual([1, 1, 1, 1, 1]);
  const steps = host.audit.map(({ kind }) => kind).filter((kind) => /intent|outcome/.test(kind));
  expect(steps.slice(0, 3)).toEqual(["intent", "outcome", "intent"]);
  expect(host.messages).toHaveLength(1);
});

test("when five of six fail together and the first is not cured, the rest are spared", async () => {
  const host = new Host();
  const failing = FAILING.map((name) => host.app(name));
  await host.adopt({ services: servicesOf(host.app("sound"), ...failing) });
  for (const each of failing) each.break();

  for (const pass of await host.passes(3)) expect(pass.code).toBe(1);

  expect(failing.map((each) => each.restarts()).sort()).toEqual([0, 0, 0, 0, 2]);
  expect(host.messages).toMatchObject([{ event: "escalated" }]);
  for (const name of FAILING) expect(host.messages[0]?.text).toContain(name);
});

test("a host whose only service fails is no mass failure", async () => {
  const host = new Host();
  const web = host.app("web");
  await host.adopt({ services: servicesOf(web) });
  web.sicken();

  expect(await host.pass()).toMatchObject({ code: 0, states: { web: "healed" } });
  expect(host.events()).toEqual([]);
});
