import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";

const FAILING = ["web", "api", "mail", "search", "billing"];

test("when five of six fail together, the rest follow once the first is cured", async ({
  app,
  heal,
  receiver,
}) => {
  const failing = await Promise.all(FAILING.map((name) => app(name)));
  await heal.adopt({ defaults: { settle: "20s" }, services: servicesOf(await app("sound"), ...failing) });
  await Promise.all(failing.map((each) => each.sicken()));

  expect((await heal.pass()).code).toBe(0);

  expect(failing.map((each) => each.restarts())).toEqual([1, 1, 1, 1, 1]);
  const steps = (await heal.audit()).map(({ kind }) => kind).filter((kind) => /intent|outcome/.test(kind));
  expect(steps.slice(0, 3)).toEqual(["intent", "outcome", "intent"]);
  expect(receiver.messages).toHaveLength(1);
});

test("when five of six fail together and the first is not cured, the rest are spared", async ({
  app,
  heal,
  receiver,
}) => {
  const failing = await Promise.all(FAILING.map((name) => app(name)));
  await heal.adopt({ services: servicesOf(await app("sound"), ...failing) });
  await Promise.all(failing.map((each) => each.break()));

  for (const pass of await heal.passes(3)) expect(pass.code).toBe(1);

  expect(failing.map((each) => each.restarts()).sort()).toEqual([0, 0, 0, 0, 2]);
  expect(receiver.messages).toMatchObject([{ event: "escalated" }]);
  for (const name of FAILING) expect(receiver.messages[0]?.text).toContain(name);
});

test("a host whose only service fails is no mass failure", async ({ app, heal, receiver }) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healed" } });
  expect(receiver.events()).toEqual([]);
});
