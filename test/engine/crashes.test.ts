import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { waitFor } from "../support/wait.ts";

const STARTED = { code: 0, states: { web: "healed" }, actions: ["web start done"] };

test.for([0, 1, 137])(
  "an exit with code %i that nobody asked for is a crash",
  async (code, { app, heal }) => {
    const web = await app("web");
    await heal.adopt({ services: servicesOf(web) });
    await web.crash(code);

    expect(await heal.pass()).toMatchObject(STARTED);
    expect(await web.serves()).toBe(true);
  },
);

test("with the events gone, a crash's exit code is enough for a start", async ({ app, engine, heal }) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await web.crash(1);
  await engine.forgetEvents();

  expect(await heal.pass()).toMatchObject(STARTED);
});

test.for([0, 137, 143])(
  "with the events gone, exit code %i is a question for a person",
  async (code, { app, engine, heal, receiver }) => {
    const web = await app("web");
    await heal.adopt({ services: servicesOf(web) });
    await web.crash(code);
    await engine.forgetEvents();

    expect(await heal.pass()).toMatchObject({ code: 1, stop: "needs-human", actions: [] });
    expect(receiver.events()).toEqual(["escalated web"]);
  },
);

test("with the events gone, a restart policy that did not act shows a stop", async ({
  app,
  engine,
  heal,
}) => {
  const web = await app("web", { flags: ["--restart=unless-stopped"] });
  await heal.adopt({ services: servicesOf(web) });
  await engine.docker("stop", "web");
  await engine.forgetEvents();

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "held" }, actions: [] });
});

test("a reload signal does not make a later crash a stop", async ({ app, engine, heal }) => {
  const web = await app("web", { flags: ["--restart=unless-stopped"] });
  await heal.adopt({ services: servicesOf(web) });
  await engine.docker("kill", "--signal=HUP", "web");
  await web.crash(1);
  await web.becomes("exited");

  expect(await heal.pass()).toMatchObject(STARTED);
});

test.for(["kept", "gone"])(
  "an OOM kill is named and repaired, with the events %s",
  async (events, { app, engine, heal }) => {
    const web = await app("web", { flags: ["--memory=32m", "--memory-swap=32m"] });
    await heal.adopt({ services: servicesOf(web) });
    await engine.docker("exec", "--detach", "web", "app", "bloat");
    await web.becomes("exited");
    if (events === "gone") await engine.forgetEvents();

    const pass = await heal.pass();

    expect(pass).toMatchObject(STARTED);
    expect(pass.reasons.web).toMatch(/memory|OOM/i);
  },
);

test("a container with no checks is healed once it stays up", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ services: { web: web.service({ http: undefined }) } });
  await web.crash();

  expect(await heal.pass()).toMatchObject(STARTED);
});

test("a container that dies at every start is not healed, and gets two starts", async ({
  app,
  heal,
  receiver,
}) => {
  const web = await app("web");
  await heal.adopt({ services: { web: web.service({ allow: ["start"], http: undefined }) } });
  web.doom();
  await web.crash();

  for (const pass of await heal.passes(2))
    expect(pass).toMatchObject({ code: 1, states: { web: "failing" } });
  expect(web.restarts()).toBe(2);
  expect(receiver.events()).toEqual(["escalated web"]);
});

test("a crash loop under Docker's restart policy is told once and left to Docker", async ({
  app,
  heal,
  proxy,
  receiver,
}) => {
  const web = await app("web", { flags: ["--restart=always"] });
  await heal.adopt({ defaults: { settle: "30s" }, services: servicesOf(web) });
  const crashAndReturn = async () => {
    await web.crash();
    await waitFor("Docker to restart it", () => web.serves());
  };
  for (let crashes = 0; crashes < 3; crashes++) await crashAndReturn();

  const first = await heal.pass();
  await crashAndReturn();
  const second = await heal.pass();

  for (const pass of [first, second]) expect(pass).toMatchObject({ code: 1, states: { web: "failing" } });
  expect(first.reasons.web).toMatch(/crash.loop/i);
  expect(proxy.writes()).toEqual([]);
  expect(receiver.events()).toEqual(["escalated web"]);
});
