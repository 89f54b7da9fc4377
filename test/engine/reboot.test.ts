import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { waitFor } from "../support/wait.ts";

const OUTAGES = [
  ["an engine restart", "stop"],
  ["a power cut", "cutPower"],
] as const;

test.for(OUTAGES)(
  "after %s, what ran is started in dependency order",
  async ([, outage], { app, engine, heal }) => {
    const db = await app("db", { startDelaySeconds: 1 });
    await waitFor("db to serve", () => db.serves());
    const web = await app("web", { needs: db });
    await heal.adopt({
      defaults: { settle: "20s" },
      services: { web: web.service({ depends_on: ["db"] }), db: db.service() },
    });
    await engine[outage]();
    await engine.start();

    const pass = await heal.pass();

    expect(pass).toMatchObject({ code: 0, states: { db: "healed", web: "healed" } });
    expect(pass.actions.sort()).toEqual(["db start done", "web start done"]);
    expect((await web.startedAtMs()) - (await db.startedAtMs())).toBeGreaterThan(900);
  },
);

test.for(OUTAGES)(
  "after %s, what a person had stopped stays stopped",
  async ([, outage], { app, engine, heal }) => {
    await heal.adopt({ services: servicesOf(await app("web"), await app("old")) });
    await engine.docker("stop", "old");
    await heal.pass();
    await engine[outage]();
    await engine.start();

    expect(await heal.pass()).toMatchObject({
      code: 0,
      states: { web: "healed", old: "held" },
      actions: ["web start done"],
    });
  },
);

test("after an engine restart, what no pass saw running is not started", async ({ app, engine, heal }) => {
  const web = await app("web");
  await engine.stop();
  await engine.start();
  heal.policy({ services: servicesOf(web) });

  expect((await heal.pass()).actions).toEqual([]);
  expect(await web.status()).toBe("exited");
});
