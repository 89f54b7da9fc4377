import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { inlineTest as test } from "../support/bed.ts";
import { NAME, Site, withPage } from "../support/release-site.ts";
import { waitFor } from "../support/wait.ts";

test("a rollback by hand is undone if it fails, and else stays and calls nobody", async ({
  engine,
  heal,
  receiver,
}) => {
  const site = new Site(engine, heal);
  const broken = join(site.stateDir, "broken");
  await site.establish({}, { prelude: `[ -e /state/broken ] && exit 1; ${withPage("v1").prelude}` });
  await site.deploySound(withPage("v2"));
  const standings = async () =>
    JSON.parse((await heal.run("releases", "web", "--json")).stdout).services[0].releases.map(
      ({ standing }) => standing,
    );
  expect(await standings()).toEqual(["new", "known-good"]);
  expect(await heal.run("releases", "accept", "web")).toMatchObject({ code: 0 });

  writeFileSync(broken, "");
  expect(await heal.run("rollback", "web")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("the original is restored"),
  });
  expect(await site.page()).toContain("v2");
  expect(await standings()).toEqual(["known-good", "known-good"]);

  rmSync(broken);
  expect(await heal.run("rollback", "web")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("web is back on"),
  });
  expect(await heal.pass()).toMatchObject({
    code: 4,
    stop: "goal-met",
    states: { web: "emergency" },
    actions: [],
  });
  expect(await heal.run("status", "web")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`docker rm -f ${NAME}`),
  });
  expect((await heal.run("status", "--prometheus")).stdout).toContain('needs_person{service="web"} 0');
  expect(await site.page()).toContain("v1");
  expect(await site.containers()).toEqual([`${NAME} running`]);
  expect(await standings()).toEqual(["rejected", "known-good"]);
  expect(receiver.events().filter((event) => /escalated|reminder/.test(event))).toEqual([]);
});

test("explain changes nothing, and an ack ends the reminders but not the all-clear", async ({
  app,
  engine,
  heal,
  receiver,
}) => {
  const web = await app("web", { healthcheck: true });
  await heal.adopt({ services: { web: { ...servicesOf(web).web, allow: [] } }, remind_after: "1s" });
  await web.sicken();
  await heal.pass();
  const toldAtMs = Date.now();
  const state = () => readFileSync(join(heal.stateDir, "state.json"), "utf8");
  const before = state();

  const explained = JSON.parse((await heal.run("explain", "web", "--json")).stdout);
  expect(explained).toMatchObject({ state: "failing", would: expect.stringContaining("allows no repair") });
  expect(explained).toMatchObject(JSON.parse((await heal.run("--dry-run", "--json")).stdout).services[0]);
  expect(state()).toBe(before);

  expect(await heal.run("ack", "web", "--note", "disk is full")).toMatchObject({ code: 0 });
  expect((await heal.run("status", "web")).stdout).toMatch(/Acknowledged: .* disk is full/);
  await waitFor("a reminder to be due", () => Date.now() > toldAtMs + 1000);
  await heal.pass();
  await engine.docker("restart", "web");
  await waitFor("the all-clear", async () => (await heal.pass()).states.web === "healthy");
  expect(receiver.events()).toEqual(["escalated web", "resolved web"]);
});
