import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";

function changeTimes(dir: string): string[] {
  const names = [".", ...readdirSync(dir, { recursive: true, encoding: "utf8" })];
  return names.map((name) => `${name} ${statSync(join(dir, name)).ctimeMs}`);
}

test("a dry run says what would be done and why, and changes nothing", async ({
  app,
  engine,
  heal,
  proxy,
  receiver,
}) => {
  const [web, api, old] = await Promise.all([app("web"), app("api"), app("old")]);
  const policy = { services: servicesOf(web, api, old) };
  heal.policy(policy);
  expect((await heal.run("--dry-run")).code).toBe(0);
  expect(existsSync(heal.stateDir)).toBe(false);

  await heal.adopt(policy);
  await Promise.all([web.sicken(), api.crash(), engine.docker("stop", "old")]);
  const before = changeTimes(heal.stateDir);

  const pass = await heal.pass("--dry-run");
  const spoken = await heal.run("watch", "--dry-run");

  expect(pass).toMatchObject({ code: 1, report: { dry_run: true }, states: { old: "held" } });
  expect(pass.actions.sort()).toEqual(["api start planned", "web restart planned"]);
  for (const said of ["web", "restart", "500"]) expect(spoken.stdout).toContain(said);
  expect(proxy.writes()).toEqual([]);
  expect(receiver.events()).toEqual([]);
  expect(changeTimes(heal.stateDir)).toEqual(before);

  await heal.run("pause", "web", "--for", "5m");
  const paused = changeTimes(heal.stateDir);
  for (const command of ["pause --for 1h", "resume web", "reset web"]) {
    expect((await heal.run("--dry-run", ...command.split(" "))).code).toBe(0);
  }
  expect(changeTimes(heal.stateDir)).toEqual(paused);
});
