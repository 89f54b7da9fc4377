import { chmodSync } from "node:fs";
import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { test } from "../support/bed.ts";
import { start } from "../support/process.ts";
import { waitFor } from "../support/wait.ts";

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

test("a replica that an operator has stopped does not keep its sibling's incident open", async ({
  app,
  engine,
  heal,
}) => {
  const [one] = await Promise.all(["one", "two"].map((name) => app(name, { labels: { role: "web" } })));
  await heal.adopt({ defaults: { attempts: 1 }, services: { web: { label: "role=web", allow: ["start"] } } });
  await engine.docker("stop", "two");

  for (const _ of [1, 2]) {
    await one.crash();
    expect(await heal.pass()).toMatchObject({
      code: 0,
      states: { web: "healed" },
      actions: ["web start done"],
    });
  }
  expect((await heal.pass()).states).toEqual({ web: "held" });
});

test("a service that heal gave up on is started after a reboot, and its crash is told at once", async ({
  app,
  engine,
  heal,
  receiver,
}) => {
  const web = await app("web");
  await heal.adopt({ defaults: { attempts: 1, settle: "1s" }, services: servicesOf(web) });
  await web.break();
  expect((await heal.pass()).stop).toBe("stalled");

  await engine.stop();
  await engine.start();
  expect((await heal.pass()).actions).toEqual(["web start done"]);
  // The pass gave up after a second. Until the app answers, it would ignore the order to crash.
  await waitFor("web to answer", () => fetch(web.url));
  await web.crash();
  expect((await heal.passes(2)).flatMap(({ actions }) => actions)).toEqual([]);
  expect(receiver.events()).toEqual(["escalated web", "reminder web"]);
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
