import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test as processTest, inlineTest as test } from "../support/bed.ts";
import { waitFor } from "../support/wait.ts";

test("an engine that is down is told once, and so is its return", async ({ app, engine, heal, receiver }) => {
  await heal.adopt({ services: servicesOf(await app("web")) });
  await engine.stop();

  expect([(await heal.run()).code, (await heal.run()).code]).toEqual([3, 3]);
  expect(receiver.messages).toMatchObject([{ service: null, text: expect.stringMatching(/engine|docker/i) }]);

  await engine.start();
  expect((await heal.pass()).code).toBe(0);
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
});

// Side by side, since they mostly wait.
processTest.for([
  ["hangs", "hang", /./],
  ["hangs on one container", "hang", /^GET \/containers\/\w+\/json/],
  ["drops the connection mid-reply", "drop-mid-reply", /^GET \/containers\/json/],
] as const)(
  "an engine that %s gives exit 3 in good time, and costs no budget",
  async ([, fault, pattern], { app, heal, proxy, receiver }) => {
    const web = await app("web");
    await heal.adopt({ defaults: { per_hour: 1 }, services: servicesOf(web) });
    await web.sicken();
    proxy.fail(fault, pattern);

    const blind = await heal.run();

    expect(blind.code).toBe(3);
    expect(blind.tookMs).toBeLessThan(30_000);
    expect(receiver.events()).toEqual(["escalated"]);
    proxy.recover();
    expect(await heal.pass()).toMatchObject({ code: 0, actions: ["web restart done"] });
  },
);

test("a restart whose reply is lost is not sent again", async ({ app, heal, proxy }) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await web.sicken();
  proxy.fail("lose-reply", /^POST .*\/restart/);

  await heal.run();

  expect(await heal.pass()).toMatchObject({ code: 0, actions: [] });
  await waitFor("web to serve", () => web.serves());
  expect(proxy.writes()).toHaveLength(1);
  expect(web.restarts()).toBe(1);
});

test.for([
  ["1.44", "1.52"],
  ["1.12", "1.41"],
] as const)("an engine that speaks API %s to %s works", async ([min, max], { app, heal, proxy }) => {
  const web = await app("web");
  proxy.limitVersions(min, max);
  await heal.adopt({ services: servicesOf(web) });
  await web.crash();

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["web start done"] });
});

test("a socket proxy that forbids reading is answered with the permission", async ({ app, heal, proxy }) => {
  heal.policy({ services: servicesOf(await app("web")) });
  proxy.fail("forbid", /\/containers/);

  const { code, stdout, stderr } = await heal.run();

  expect(code).toBe(3);
  expect(stdout + stderr).toContain("CONTAINERS=1");
});

test("a socket proxy that forbids writing is escalated with the permission", async ({
  app,
  heal,
  proxy,
  receiver,
}) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  await web.sicken();
  proxy.fail("forbid", /^POST /);

  expect((await heal.run()).code).toBe(1);
  expect(receiver.messages).toMatchObject([{ event: "escalated", text: expect.stringContaining("POST=1") }]);
});

test("a socket proxy that allows only containers and writes is enough", async ({ app, heal, proxy }) => {
  const web = await app("web");
  proxy.fail("forbid", /^\w+ \/(?!containers|events|version|_ping)/);
  await heal.adopt({ services: servicesOf(web) });
  await web.crash();

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["web start done"] });
});
