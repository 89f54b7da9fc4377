import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { Shop } from "../support/shop.ts";
import { waitFor } from "../support/wait.ts";

const DEPENDENTS = ["web", "api", "mail"];

test.for([
  ["cured", 0, "healed db"],
  ["beyond repair", 1, "escalated db"],
] as const)(
  "a database that is %s is the only one repaired, and one message names its dependents",
  async ([, code, message], { app, heal, receiver }) => {
    // One that is back before its dependents are first probed has harmed nobody, and needs no message.
    const db = await app("db", { startDelaySeconds: 3 });
    await waitFor("db to serve", () => db.serves());
    const dependents = await Promise.all(DEPENDENTS.map((name) => app(name, { needs: db })));
    const entries = dependents.map((each) => [each.name, each.service({ depends_on: ["db"] })]);
    const settle = code === 0 ? { settle: "20s" } : {};
    await heal.adopt({ services: { ...Object.fromEntries(entries), db: db.service(settle) } });
    if (code === 1) await db.break();
    await db.crash();

    for (const pass of await heal.passes(2)) expect(pass.code).toBe(code);

    expect(dependents.map((each) => each.restarts())).toEqual([0, 0, 0]);
    expect(db.restarts()).toBeGreaterThan(0);
    expect(receiver.events()).toEqual([message]);
    for (const name of ["db", ...DEPENDENTS]) expect(receiver.messages[0]?.text).toContain(name);
  },
);

test("Compose's labels say what depends on what", async ({ engine, heal }) => {
  const shop = await new Shop(engine).up("web");
  const allow = ["start", "restart"];
  await heal.adopt({
    defaults: { settle: "20s" },
    services: { web: { compose: "shop/web", allow }, db: { compose: "shop/db", allow } },
  });
  await shop.sicken("shop-db-1");
  await shop.becomes("shop-web-1", "unhealthy");

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["db restart done"] });
});

test("a dependent that does not recover with its dependency is repaired after it", async ({ app, heal }) => {
  const db = await app("db");
  const web = await app("web", { needs: db });
  await heal.adopt({ services: { web: web.service({ depends_on: ["db"] }), db: db.service() } });
  await Promise.all([db.sicken(), web.sicken()]);

  expect(await heal.pass()).toMatchObject({ code: 0, states: { db: "healed", web: "healed" } });
  expect([db.restarts(), web.restarts()]).toEqual([1, 1]);
  expect(await web.startedAtMs()).toBeGreaterThan(await db.startedAtMs());
});

test("a migration that exited 0 is a satisfied dependency", async ({ app, heal }) => {
  const [migrate, web] = await Promise.all([app("migrate"), app("web")]);
  await migrate.crash(0);
  await heal.adopt({
    services: {
      migrate: migrate.service({ one_shot: true, http: undefined }),
      web: web.service({ depends_on: ["migrate"] }),
    },
  });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({
    code: 0,
    states: { migrate: "healthy", web: "healed" },
    actions: ["web restart done"],
  });
});

test("a dependent that fails while its dependency is held is escalated", async ({
  app,
  engine,
  heal,
  receiver,
}) => {
  const db = await app("db");
  const web = await app("web", { needs: db });
  await heal.adopt({ services: { db: db.service(), web: web.service({ depends_on: ["db"] }) } });
  await engine.docker("stop", "db");

  for (const pass of await heal.passes(2)) {
    expect(pass).toMatchObject({ code: 1, states: { db: "held", web: "failing" }, actions: [] });
  }
  expect(receiver.events().sort()).toEqual(["escalated web", "notice db"]);
  expect(receiver.messages.find(({ event }) => event === "escalated")?.text).toContain("db");
});

test("a dependent that fails while its dependency is only watched is escalated", async ({
  app,
  heal,
  receiver,
}) => {
  const db = await app("db");
  const web = await app("web", { needs: db });
  await heal.adopt({
    services: { db: db.service({ allow: undefined }), web: web.service({ depends_on: ["db"] }) },
  });
  await db.sicken();

  expect(await heal.pass()).toMatchObject({
    code: 1,
    states: { db: "failing", web: "failing" },
    actions: [],
  });
  expect(receiver.messages).toMatchObject([{ event: "escalated", text: expect.stringContaining("web") }]);
});

test("a sidecar is restarted after the container whose network it shares", async ({ app, engine, heal }) => {
  const web = await app("web");
  const sidecar = await app("sidecar", { networkOf: web });
  await heal.adopt({ services: servicesOf(web, sidecar) });
  await web.sicken();

  expect((await heal.pass()).code).toBe(0);
  expect([web.restarts(), sidecar.restarts()]).toEqual([1, 1]);
  expect(await engine.docker("exec", "sidecar", "wget", "-qO-", "127.0.0.1:8080/cgi-bin/health")).toBe("ok");
});

test.for(["only watched", "not watched"])(
  "a sidecar that is %s and loses its network is named, not restarted",
  async (standing, { app, heal, receiver }) => {
    const web = await app("web");
    const sidecar = await app("log-shipper", { networkOf: web });
    const watched =
      standing === "only watched" ? { "log-shipper": sidecar.service({ allow: undefined }) } : {};
    await heal.adopt({ services: { web: web.service(), ...watched } });
    await web.sicken();

    expect((await heal.pass()).states.web).toBe("healed");
    expect(sidecar.restarts()).toBe(0);
    expect(receiver.messages.filter(({ text }) => text.includes("log-shipper"))).toHaveLength(1);
  },
);
