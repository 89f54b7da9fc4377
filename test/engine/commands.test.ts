import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { parse } from "yaml";
import { servicesOf } from "../support/app.ts";
import { test as processTest, inlineTest as test } from "../support/bed.ts";
import { Shop } from "../support/shop.ts";
import { waitFor } from "../support/wait.ts";

test("--quiet prints only a repair, `heal log` shows it, and --verify names an edited entry", async ({
  app,
  heal,
}) => {
  const web = await app("web");
  heal.policy({ services: servicesOf(web) });
  expect(await heal.run("--quiet")).toMatchObject({ code: 0, stdout: "", stderr: "" });

  await web.crash();

  expect(await heal.run("--quiet")).toMatchObject({ code: 0, stdout: expect.stringContaining("web") });
  const lines = (await heal.run("log", "--json")).stdout.trim().split("\n");
  const entries = lines.map((line) => JSON.parse(line));
  expect(entries.filter(({ action }) => action)).toMatchObject([
    { kind: "intent", service: "web", action: "start" },
    { kind: "outcome", service: "web", action: "start", outcome: "done" },
  ]);
  expect(entries.filter(({ kind }) => kind === "run")).toHaveLength(2);
  expect((await heal.run("log", "--verify")).code).toBe(0);

  const outcome = entries.find((entry) => entry.outcome === "done");
  const folder = join(heal.stateDir, "audit");
  const segment = join(folder, readdirSync(folder).find((name) => name.endsWith(".jsonl")) ?? "");
  writeFileSync(segment, readFileSync(segment, "utf8").replace('"outcome":"done"', '"outcome":"failed"'));

  const { code, stdout, stderr } = await heal.run("log", "--verify");
  expect(code).toBe(1);
  expect(stdout + stderr).toMatch(new RegExp(`entry #?${outcome.seq}\\b`, "i"));
});

test("`heal init` prints a policy that loads, watches and repairs", async ({ app, engine, heal }) => {
  const shop = await new Shop(engine).up("web");
  await app("plain");

  const { code, stdout } = await heal.run("init");

  expect(code).toBe(0);
  const services = Object.values<{ allow: string[] }>(parse(stdout).services);
  expect(services).toHaveLength(3);
  expect(new Set(services.flatMap(({ allow }) => allow))).toEqual(new Set(["start", "restart"]));
  heal.policyText(stdout);
  expect(Object.values((await heal.pass()).states)).toEqual(["healthy", "healthy", "healthy"]);
  await shop.sicken("shop-web-1");
  expect(await heal.pass()).toMatchObject({ code: 0, actions: [expect.stringMatching(/web restart done$/)] });
});

test("`heal status` shows an open incident and exits 1, with no engine", async ({ app, engine, heal }) => {
  const web = await app("web");
  await heal.adopt({ services: { web: web.service({ allow: undefined }) } });
  const calm = await heal.run("status", "--json");
  expect([calm.code, JSON.parse(calm.stdout)]).toMatchObject([0, { ok: true, incidents: [], pauses: [] }]);
  await web.crash();
  await heal.pass();
  await engine.cutPower();

  const [json, spoken] = [await heal.run("status", "--json"), await heal.run("status")];

  expect([json.code, JSON.parse(json.stdout)]).toMatchObject([
    1,
    { ok: false, incidents: [{ service: "web" }] },
  ]);
  expect(spoken).toMatchObject({ code: 1, stdout: expect.stringMatching(/web.*failing/) });
  expect(spoken.stdout.split("\n").length).toBeLessThan(25);
});

test("`heal log --follow` shows entries as they come", async ({ soundApp: web, heal }) => {
  await heal.adopt({ services: servicesOf(web) });
  let shown = "";
  heal.start("log", "--follow", "--json").child.stdout?.on("data", (text) => {
    shown += text;
  });
  await waitFor("the old entries", () => shown);

  await heal.run("pause", "--for", "5m");

  await waitFor("a new entry", () => shown.includes('"pause"'));
  expect(JSON.parse(shown.trim().split("\n").at(-1) ?? "")).toMatchObject({ kind: "pause" });
});

processTest("wrong usage exits 2 and runs no pass", async ({ heal, proxy }) => {
  for (const args of [["stauts"], ["--dryrun"], ["reset"]]) expect((await heal.run(...args)).code).toBe(2);
  expect(proxy.requests).toEqual([]);
});
