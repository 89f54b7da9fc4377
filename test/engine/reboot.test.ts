import { expect } from "vitest";
import { test } from "../support/bed.ts";
import { waitFor } from "../support/wait.ts";

const OUTAGES = [
  ["an engine restart", "stop"],
  ["a power cut", "cutPower"],
] as const;

test.for(OUTAGES)(
  "after %s, what ran is started in dependency order, and what a person had stopped is not",
  async ([, outage], { app, engine, heal }) => {
    const db = await app("db", { startDelaySeconds: 1 });
    await waitFor("db to serve", () => db.serves());
    const [web, old] = await Promise.all([app("web", { needs: db }), app("old")]);
    await heal.adopt({
      defaults: { settle: "20s" },
      services: { web: web.service({ depends_on: ["db"] }), db: db.service(), old: old.service() },
    });
    await engine.docker("stop", "old");
    await heal.pass();
    await engine[outage]();
    await engine.start();

    const pass = await heal.pass();

    expect(pass).toMatchObject({ code: 0, states: { db: "healed", web: "healed", old: "held" } });
    expect(pass.actions.sort()).toEqual(["db start done", "web start done"]);
    expect((await web.startedAtMs()) - (await db.startedAtMs())).toBeGreaterThan(900);
  },
);
