import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";

const STARTED = { code: 0, states: { web: "healed" }, actions: ["web start done"] };

test("a reload signal does not make a later crash a stop", async ({ app, engine, heal }) => {
  const web = await app("web", { flags: ["--restart=unless-stopped"] });
  await heal.adopt({ services: servicesOf(web) });
  await engine.docker("kill", "--signal=HUP", "web");
  await web.crash(1);
  await web.becomes("exited");

  expect(await heal.pass()).toMatchObject(STARTED);
  expect(await web.serves()).toBe(true);
});

test("an OOM kill is named and repaired, with the events kept or gone", async ({ app, engine, heal }) => {
  const web = await app("web", { flags: ["--memory=32m", "--memory-swap=32m"] });
  await heal.adopt({ services: servicesOf(web) });

  for (const events of ["kept", "gone"]) {
    await engine.docker("exec", "--detach", "web", "app", "bloat");
    await web.becomes("exited");
    if (events === "gone") await engine.forgetEvents();

    const pass = await heal.pass();

    expect(pass, events).toMatchObject(STARTED);
    expect(pass.reasons.web, events).toMatch(/memory|OOM/i);
  }
});
