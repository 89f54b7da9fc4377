import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../support/bed.ts";
import { isAlive } from "../support/process.ts";
import { StuckRemedy } from "../support/stuck-remedy.ts";

test("the ladder is climbed in order, up to an `exec` remedy that cures", async ({ app, heal, receiver }) => {
  const web = await app("web");
  const remedies = { unbreak: { exec: ["rm", "/state/broken"] } };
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

test("a remedy that is defined but not allowed never runs", async ({ app, heal }) => {
  const web = await app("web");
  const remedies = { cure: { exec: ["rm", "/state/sick"] } };
  await heal.adopt({ services: { web: web.service({ allow: ["start"], remedies }) } });
  await web.sicken();

  expect((await heal.pass()).code).toBe(1);
  expect(await web.serves()).toBe(false);
});

test("an `exec` remedy is skipped for a container that is down", async ({ app, heal }) => {
  const web = await app("web");
  const remedies = { tidy: { exec: ["true"] } };
  await heal.adopt({ services: { web: web.service({ allow: ["tidy", "start"], remedies }) } });
  await web.crash();

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["web start done"] });
});

test.for<[string, object]>([
  ["exits with an error in the container", { exec: ["false"] }],
  ["is missing from the container", { exec: ["no-such-program"] }],
  ["overruns in the container", { exec: ["sleep", "600"], timeout: "1s" }],
  ["exits with an error on the host", { run: ["false"] }],
  ["is missing from the host", { run: ["no-such-program"] }],
])("a remedy that %s has failed, and the ladder goes on", async ([, first], { app, heal }) => {
  const web = await app("web");
  const service = web.service({ allow: ["first", "restart"], attempts: 1, remedies: { first } });
  await heal.adopt({ services: { web: service } });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["web first failed", "web restart done"] });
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

test("a remedy that calls heal starts no second loop", async ({ app, heal }) => {
  const web = await app("web");
  const remedies = {
    again: { run: ["sh", "-c", 'heal >"$0" 2>&1; echo "exit $?" >>"$0"', `${heal.dir}/inner`] },
  };
  await heal.adopt({
    services: { web: web.service({ allow: ["again", "restart"], attempts: 1, remedies }) },
  });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["web again done", "web restart done"] });
  expect(readFileSync(`${heal.dir}/inner`, "utf8")).toMatch(/HEAL_INVOKED_BY.*exit 2\n$/s);
  expect(web.restarts()).toBe(1);
});

test("a remedy in the container is marked as heal's too", async ({ app, heal }) => {
  const web = await app("web");
  const remedies = { cure: { exec: ["sh", "-c", 'test -n "$HEAL_INVOKED_BY" && rm /state/sick'] } };
  await heal.adopt({ services: { web: web.service({ allow: ["cure"], remedies }) } });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({ code: 0, actions: ["web cure done"] });
});
