import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { servicesOf } from "../../support/app.ts";
import { test } from "../../support/bed.ts";
import { startDaemon } from "../../support/daemon.ts";
import { waitFor } from "../../support/wait.ts";
import { install } from "./root.ts";

test("a daemon whose mounted socket is dead tells a person and exits", async ({
  app,
  engine,
  heal,
  receiver,
  expect,
}) => {
  heal.policy({ services: servicesOf(await app("web")) });
  const mounted = join(heal.dir, "docker.sock");
  writeFileSync(mounted, "");
  heal.env.DOCKER_HOST = `unix://${mounted}`;
  const script = 'mount --bind "$0" "$1" && shift && exec heal "$@"';
  heal.command = ["unshare", "--mount", "sh", "-c", script, engine.socket, mounted];
  const daemon = await startDaemon(heal);
  // A pass that is cut off tells of that, before the socket can be seen to be dead.
  await waitFor("the first pass to end", async () => (await heal.audit()).some(({ kind }) => kind === "run"));

  await engine.stop();

  expect(await daemon.finished).toMatchObject({ code: 3, stderr: expect.stringContaining("old socket") });
  expect(receiver.messages).toMatchObject([
    { event: "escalated", text: expect.stringContaining("old socket") },
  ]);
});

test("a user who may not read the policy pages nobody while passes run, and uninstall ends those", async ({
  soundApp: web,
  heal,
  receiver,
  expect,
}) => {
  await heal.adopt({ services: servicesOf(web) });
  await install(heal, "cron");
  chmodSync(heal.dir, 0o755);
  chmodSync(heal.policyFile, 0o600);
  const asMember = () => {
    heal.command = ["setpriv", "--reuid=4321", "--regid=4321", "--groups=docker", "heal"];
    const run = heal.run();
    heal.command = ["heal"];
    return run;
  };

  expect(await asMember()).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("heal.yml: the policy cannot be read"),
  });
  expect(receiver.events()).toEqual([]);

  expect((await heal.run("uninstall", "--root", heal.dir)).stdout).toContain("Removed");
  await asMember();
  expect(receiver.events()).toEqual(["escalated"]);
});

test("the daemon follows autoheal's variables", async ({ app, heal, proxy, expect }) => {
  const labels = { autoheal: "true" };
  const [web, job] = await Promise.all([app("web", { labels, healthcheck: true }), app("job", { labels })]);
  Object.assign(heal.env, {
    DOCKER_HOST: undefined,
    DOCKER_SOCK: proxy.host,
    AUTOHEAL_START_PERIOD: "2",
    AUTOHEAL_INTERVAL: "7",
    AUTOHEAL_DEFAULT_STOP_TIMEOUT: "23",
    AUTOHEAL_ONLY_MONITOR_RUNNING: "true",
    POST_RESTART_SCRIPT: "/notify.sh",
  });
  await Promise.all([job.crash(), web.sicken()]);
  const startedMs = Date.now();

  const daemon = heal.start("daemon");
  await waitFor("heal's first look", () => proxy.requests.length);
  expect(Date.now() - startedMs).toBeGreaterThan(2000);
  await waitFor("web to serve again", () => web.serves());
  daemon.child.kill();

  expect((await daemon.finished).stderr).toMatch(/POST_RESTART_SCRIPT is not run.*whole pass every 7s/s);
  expect(proxy.writes()).toEqual([expect.stringContaining("/restart?t=23")]);
  expect(await job.status()).toBe("exited");
});
