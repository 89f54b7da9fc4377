import { expect } from "vitest";
import { test } from "../support/bed.ts";
import { StuckRemedy } from "../support/stuck-remedy.ts";
import { waitFor } from "../support/wait.ts";

test("a pause expires by itself", async ({ app, heal }) => {
  const web = await app("web");
  await heal.adopt({ services: { web: web.service() } });
  expect((await heal.run("pause", "--for", "2s")).code).toBe(0);
  await web.crash();

  await waitFor("a pass to heal it", async () => (await heal.pass()).states.web === "healed");

  expect(web.restarts()).toBe(1);
});

test("a pause takes hold of a repair under way, before its next action, until `resume`", async ({
  app,
  heal,
}) => {
  const web = await app("web");
  const stuck = new StuckRemedy(heal.dir);
  await heal.adopt({
    services: {
      web: web.service({ allow: ["first", "restart"], attempts: 1, remedies: { first: { run: stuck.run } } }),
    },
  });
  await web.sicken();
  const repair = heal.pass();
  await stuck.begun();

  expect((await heal.run("pause", "web", "--for", "20m")).code).toBe(0);
  stuck.release();

  expect(await repair).toMatchObject({ code: 0, states: { web: "held" } });
  expect(web.restarts()).toBe(0);
  expect((await heal.pass()).states).toEqual({ web: "held" });

  expect((await heal.run("pause", "--for", "2s")).code).toBe(0);
  expect((await heal.run("resume")).code).toBe(0);
  const next = await waitFor("the first remedy's `settle` to be over", async () => {
    const pass = await heal.pass();
    return pass.states.web !== "starting" && pass;
  });
  expect(next).toMatchObject({ code: 0, states: { web: "healed" } });
});

test("a pause needs a length and a known service", async ({ heal }) => {
  heal.policy({ services: { web: { container: "web" } } });

  expect(await heal.run("pause", "web")).toMatchObject({ code: 2, stderr: expect.stringContaining("--for") });
  expect(await heal.run("pause", "wbe", "--for", "5m")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("web"),
  });
});
