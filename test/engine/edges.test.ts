import { chmodSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../support/bed.ts";
import { start } from "../support/process.ts";

test("a stop by heal's own remedy is not passed off as an operator's", async ({ app, heal, receiver }) => {
  const web = await app("web");
  const remedies = { bounce: { run: ["sh", "-c", "docker stop web && false && docker start web"] } };
  await heal.adopt({ services: { web: web.service({ allow: ["bounce"], remedies }) } });
  await web.sicken();

  expect(await heal.pass()).toMatchObject({
    code: 1,
    states: { web: "failing" },
    actions: ["web bounce failed"],
  });
  expect(receiver.events()).toEqual(["escalated web"]);
});

/** One good pass under a policy that needs NAME, which later runs lack. */
async function adoptThenLoseVariable(web, heal) {
  heal.env.NAME = "web";
  await heal.adopt({ services: { web: web.service({ container: "${NAME}" }) } });
  heal.env.NAME = undefined;
}

test("a pass at a terminal that lacks a variable wakes nobody while scheduled passes run", async ({
  app,
  heal,
  receiver,
}) => {
  await adoptThenLoseVariable(await app("web"), heal);
  const atTerminal = () =>
    start(["script", "--quiet", "--return", "--command", "heal", "/dev/null"], {
      cwd: heal.dir,
      env: heal.env,
    }).finished;

  expect(await atTerminal()).toMatchObject({ code: 2, stdout: expect.stringContaining("NAME is not set") });
  expect(receiver.events()).toEqual([]);

  await heal.run("reset", "--loop", "watch");
  expect((await atTerminal()).code).toBe(2);
  expect(receiver.events()).toEqual(["escalated"]);
});

test("a loop that has the variable does not call off the alarm of one that lacks it", async ({
  app,
  heal,
  receiver,
}) => {
  await adoptThenLoseVariable(await app("web"), heal);
  await heal.run("learn");
  heal.env.NAME = "web";
  await heal.pass();
  expect(receiver.events()).toEqual(["escalated"]);
  await heal.run("learn");
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
});

test("a pause is refused where an unread policy hides which state directory is in use", async ({ heal }) => {
  heal.policy({ state_dir: heal.stateDir, services: {} });
  chmodSync(heal.policyFile, 0o666);
  const pause = (...args: string[]) => {
    const env = { ...heal.env, HEAL_STATE_DIR: undefined };
    return start(["heal", "--dry-run", "pause", "--for", "1h", ...args], { cwd: heal.dir, env }).finished;
  };

  expect(await pause()).toMatchObject({ code: 2, stderr: expect.stringContaining("anyone may write") });
  expect((await pause("--state-dir", heal.stateDir)).code).toBe(0);
});
