import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../support/bed.ts";
import { isAlive } from "../support/process.ts";
import { StuckRemedy } from "../support/stuck-remedy.ts";

test("the ladder is climbed in order, up to an `exec` remedy that is marked as heal's", async ({
  app,
  heal,
  receiver,
}) => {
  const web = await app("web");
  const remedies = { unbreak: { exec: ["sh", "-c", 'test -n "$HEAL_INVOKED_BY" && rm /state/broken'] } };
  await heal.adopt({ services: { web: web.service({ allow: ["start", "restart", "unbreak"], remedies }) } });
  await web.break();

  expect(await heal.pass()).toMatchObject({
    code: 0,
    states: { web: "healed" },
    actions: ["web restart done", "web restart done", "web unbreak done"],
  });
  expect(receiver.events()).toEqual(["healed web"]);
});

test("a `run` remedy runs on the host, with no shell between", async ({ app, heal }) => {
  const web = await app("web");
  const target = `${heal.dir}/a b;$HOME`;
  const remedies = { cure: { run: ["mv", `${web.stateDir}/sick`, target] } };
  await heal.adopt({ services: { web: web.service({ allow: ["cure", "restart"], remedies }) } });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healed" }, actions: ["web cure done"] });
  expect(existsSync(target)).toBe(true);
});

test("the ladder goes on past remedies that fail, and past one that calls heal, which starts no second loop", async ({
  app,
  heal,
}) => {
  const web = await app("web");
  const failing = {
    "error-inside": { exec: ["false"] },
    "missing-inside": { exec: ["no-such-program"] },
    "overrun-inside": { exec: ["sleep", "600"], timeout: "1s" },
    "error-outside": { run: ["false"] },
    "missing-outside": { run: ["no-such-program"] },
  };
  const again = { run: ["sh", "-c", 'heal >"$0" 2>&1; echo "exit $?" >>"$0"', `${heal.dir}/inner`] };
  const remedies = { ...failing, again };
  const allow = [...Object.keys(remedies), "restart"];
  await heal.adopt({ services: { web: web.service({ allow, attempts: 1, per_hour: 10, remedies }) } });
  await web.sicken();

  const failures = Object.keys(failing).map((name) => `web ${name} failed`);
  expect(await heal.pass()).toMatchObject({
    code: 0,
    actions: [...failures, "web again done", "web restart done"],
  });
  expect(readFileSync(`${heal.dir}/inner`, "utf8")).toMatch(/HEAL_INVOKED_BY.*exit 2\n$/s);
  expect(web.restarts()).toBe(1);
});

test("a `run` remedy is ended at its timeout, with its children", async ({ app, heal }) => {
  const web = await app("web");
  const stuck = new StuckRemedy(heal.dir);
  const remedies = { slow: { run: ["sh", "-c", '"$@" & wait', "parent", ...stuck.run], timeout: "2s" } };
  await heal.adopt({ services: { web: web.service({ allow: ["slow"], attempts: 1, remedies }) } });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 1, actions: ["web slow failed"] });
  expect(isAlive(await stuck.begun())).toBe(false);
});
