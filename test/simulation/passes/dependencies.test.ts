import { expect, test } from "vitest";
import {
  COMPOSE_CONFIG_HASH,
  COMPOSE_DEPENDS_ON,
  COMPOSE_PROJECT,
  COMPOSE_SERVICE,
} from "../../../src/model/labels.ts";
import { Host } from "./host.ts";

const DEPENDENTS = ["web", "api", "mail"];

test.for([
  ["cured", 0, "healed db"],
  ["beyond repair", 1, "escalated db"],
] as const)(
  "a database that is %s is the only one repaired, and one message names its dependents",
  async ([, code, message]) => {
    const host = new Host();
    // One that is back before its dependents are first probed has harmed nobody, and needs no message.
    const db = host.app("db", { warmUp: { ms: 3000 } });
    await host.wait(3000);
    const dependents = DEPENDENTS.map((name) => host.app(name, { needs: db }));
    const entries = dependents.map((each) => [each.name, each.service({ depends_on: ["db"] })]);
    const settle = code === 0 ? { settle: "20s" } : {};
    await host.adopt({ services: { ...Object.fromEntries(entries), db: db.service(settle) } });
    if (code === 1) db.break();
    db.crash();

    for (const pass of await host.passes(2)) expect(pass.code).toBe(code);

    expect(dependents.map((each) => each.restarts())).toEqual([0, 0, 0]);
    expect(db.restarts()).toBeGreaterThan(0);
    expect(host.events()).toEqual([message]);
    for (const name of ["db", ...DEPENDENTS]) expect(host.messages[0]?.text).toContain(name);
  },
);

test("a dependent that does not recover with its dependency is repaired after it", async () => {
  const host = new Host();
  const db = host.app("db");
  const web = host.app("web", { needs: db });
  await host.adopt({ services: { web: web.service({ depends_on: ["db"] }), db: db.service() } });
  db.sicken();
  web.sicken();

  expect(await host.pass()).toMatchObject({ code: 0, states: { db: "healed", web: "healed" } });
  expect([db.restarts(), web.restarts()]).toEqual([1, 1]);
  expect(web.box.startedAtMs).toBeGreaterThan(db.box.startedAtMs);
});

test("a migration that exited 0 is a satisfied dependency", async () => {
  const host = new Host();
  const [migrate, web] = [host.app("migrate"), host.app("web")];
  migrate.crash(0);
  await host.adopt({
    services: {
      migrate: migrate.service({ one_shot: true, http: undefined }),
      web: web.service({ depends_on: ["migrate"] }),
    },
  });
  web.sicken();

  expect(await host.pass()).toMatchObject({
    code: 0,
    states: { migrate: "healthy", web: "healed" },
    actions: ["web restart done"],
  });
});

test("a dependent that fails while its dependency is held is escalated", async () => {
  const host = new Host();
  const db = host.app("db");
  const web = host.app("web", { needs: db });
  await host.adopt({ services: { db: db.service(), web: web.service({ depends_on: ["db"] }) } });
  db.stop();

  for (const pass of await host.passes(2)) {
    expect(pass).toMatchObject({ code: 1, states: { db: "held", web: "failing" }, actions: [] });
  }
  expect(host.events().sort()).toEqual(["escalated web", "notice db"]);
  expect(host.messages.find(({ event }) => event === "escalated")?.text).toContain("db");
});

test("a dependent that fails while its dependency is only watched is escalated", async () => {
  const host = new Host();
  const db = host.app("db");
  const web = host.app("web", { needs: db });
  await host.adopt({
    services: { db: db.service({ allow: undefined }), web: web.service({ depends_on: ["db"] }) },
  });
  db.sicken();

  expect(await host.pass()).toMatchObject({
    code: 1,
    states: { db: "failing", web: "failing" },
    actions: [],
  });
  expect(host.messages).toMatchObject([{ event: "escalated", text: expect.stringContaining("web") }]);
});

test.for(["only watched", "not watched"])(
  "a sidecar that is %s and loses its network is named, not restarted",
  async (standing) => {
    const host = new Host();
    const web = host.app("web");
    const sidecar = host.app("log-shipper", { networkOf: web });
    const watched =
      standing === "only watched" ? { "log-shipper": sidecar.service({ allow: undefined }) } : {};
    await host.adopt({ services: { web: web.service(), ...watched } });
    web.sicken();

    expect((await host.pass()).states.web).toBe("healed");
    expect(sidecar.restarts()).toBe(0);
    expect(host.messages.filter(({ text }) => text.includes("log-shipper"))).toHaveLength(1);
  },
);

test.for([
  ["is stopped", true, (db) => db.stop(), "Next: docker start shop-db-1, or"],
  ["is stopped, outside the policy", false, (db) => db.stop(), "Next: docker start shop-db-1, or"],
  ["has crashed, outside the policy", false, (db) => db.crash(), "Next: docker logs --tail 100 shop-db-1"],
] as const)(
  "where the database %s, the next command names its container",
  async ([, isWatched, harm, next]) => {
    const host = new Host();
    const compose = (service: string) => ({
      [COMPOSE_PROJECT]: "shop",
      [COMPOSE_SERVICE]: service,
      [COMPOSE_CONFIG_HASH]: "1",
    });
    const db = host.app("shop-db-1", { labels: compose("db") });
    const labels = { ...compose("web"), [COMPOSE_DEPENDS_ON]: "db:service_started:false" };
    const web = host.app("web", { needs: db, labels });
    await host.adopt({ services: { web: web.service(), ...(isWatched && { db: db.service() }) } });
    harm(db);
    await host.passes(2);
    expect(host.messages.find(({ event }) => event === "escalated")?.text).toContain(next);
  },
);
