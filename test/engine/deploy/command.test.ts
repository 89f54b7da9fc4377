import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { BAD, Site } from "../../support/release-site.ts";
import { waitFor } from "../../support/wait.ts";

const until = (file: string): string[] => ["sh", "-c", `until [ -e ${file} ]; do sleep 0.1; done`];

test("with no timer, a bad deploy goes back first, and no output holds a secret", async ({
  engine,
  heal,
  receiver,
}) => {
  const secret = "correct-horse-battery";
  const base = { env: { DB_PASSWORD: secret }, prelude: 'echo "<b>login</b> with $DB_PASSWORD failed"' };
  const site = new Site(engine, heal, "docker run", base);
  site.policy({ allow: ["restart", "rollback"], attempts: 9, per_hour: 20 });
  await site.deploySound();
  const summary = join(heal.dir, "summary.md");
  heal.env.GITHUB_STEP_SUMMARY = summary;

  const pass = await heal.pass("deploy", "--report", "report", "--", ...site.command(BAD));

  expect(pass).toMatchObject({
    code: 4,
    actions: ["web rollback done"],
  });
  expect(await site.serves()).toBe(true);
  const report = readFileSync(join(heal.dir, "report", "index.html"), "utf8");
  expect(report).toMatch(/login.{1,20} with .* failed/);
  expect(report).not.toContain("<b>login");
  expect(report).toMatch(
    /Deployed<\/b><span>heal-app \(image \w{12}\).*Known good<\/b><span>heal-app \(image/s,
  );
  expect(readFileSync(summary, "utf8")).toMatch(/roll/i);
  await Promise.all([heal.run("log", "--json"), heal.run("status", "--json")]);
  const outputs = [
    report,
    readFileSync(summary, "utf8"),
    JSON.stringify(receiver.messages),
    ...heal.transcript,
  ];
  expect(outputs.filter((text) => text.replace(/^\$ heal .*\(exit /s, "").includes(secret))).toEqual([]);
});

test("a command that fails, does not exist or calls heal never gives exit 0", async ({
  engine,
  heal,
  receiver,
}) => {
  const site = new Site(engine, heal);
  site.policy();
  await site.deploySound();

  const failed = await heal.pass("deploy", "--", "sh", "-c", "exit 7");
  expect(failed).toMatchObject({ code: 1, states: { web: "healthy" } });
  expect(receiver.messages[0]?.text).toContain("exited with 7");
  expect(await heal.pass("deploy", "--", "./no-such-script")).toMatchObject({ code: 1 });
  const nested = await heal.pass("deploy", "--", "heal", "post-deploy");
  expect(nested).toMatchObject({ code: 1, report: { reason: expect.stringContaining("exited with 2") } });
});

test("`redeploy` runs the command once more, and only once", async ({ engine, heal }) => {
  const site = new Site(engine, heal);
  site.policy({ allow: ["redeploy"], attempts: 9 });
  await site.deploySound();
  await site.break();
  const runs = (): number => readFileSync(join(heal.dir, "runs"), "utf8").length;

  const cureOnSecond = `[ ! -e runs ] || rm ${site.stateDir}/broken; echo >>runs`;
  expect(await heal.pass("deploy", "--", "sh", "-c", cureOnSecond)).toMatchObject({
    code: 0,
    actions: ["web redeploy done"],
  });
  expect(runs()).toBe(2);

  await site.break();
  expect(await heal.pass("deploy", "--", "sh", "-c", "echo >>runs")).toMatchObject({ code: 1 });
  expect(runs()).toBe(4);
});

test("a service that was healed is checked again after another's redeploy", async ({ app, heal }) => {
  const [api, web] = await Promise.all([app("api"), app("web")]);
  const services = { api: api.service(), web: web.service({ allow: ["redeploy"], depends_on: ["api"] }) };
  await heal.adopt({ defaults: { tolerate: "1s", settle: "3s" }, services });
  await Promise.all([api.sicken(), web.break()]);

  const second = `rm ${web.stateDir}/broken; touch ${api.stateDir}/broken`;
  expect(
    await heal.pass("deploy", "--", "sh", "-c", `if [ -e ran ]; then ${second}; fi; touch ran`),
  ).toMatchObject({
    code: 1,
    actions: ["api restart done", "web redeploy done"],
    states: { api: "failing", web: "healed" },
  });
});

test("a command that overruns is escalated and left to finish", async ({ engine, heal, receiver }) => {
  const site = new Site(engine, heal);
  site.policy({ allow: [] }, { limits: { run: "6s" } });
  await site.deploySound();

  const deploy = heal.start("deploy", "--", ...until("migrated"));
  await waitFor("the escalation", () => receiver.messages[0]);
  expect(receiver.messages[0]).toMatchObject({
    event: "escalated",
    text: expect.stringContaining("will not end it"),
  });
  expect(await heal.pass()).toMatchObject({ code: 0, stop: "skipped" });
  writeFileSync(join(heal.dir, "migrated"), "");

  expect((await deploy.finished).code).toBe(0);
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
});
