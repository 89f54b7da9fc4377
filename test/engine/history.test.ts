import { test } from "../support/bed.ts";
import { waitFor } from "../support/wait.ts";

test("the history has what Docker mended between two passes, what heal mended, and a pause apart", async ({
  app,
  heal,
  engine,
  expect,
}) => {
  const web = await app("web", { flags: ["--restart=always"] });
  await heal.adopt({ services: { web: web.service() } });
  await web.crash(3);
  await waitFor("Docker's restart", () => web.serves());
  await heal.pass();
  await web.sicken();
  await heal.pass();
  await heal.run("pause", "web", "--for", "1h");
  await engine.docker("stop", "web");
  await heal.pass();

  const [uptime] = JSON.parse((await heal.run("uptime", "web", "--json")).stdout).services;
  expect(uptime).toMatchObject({
    outages: [
      { cause: "exited with code 3", ended_by: "docker" },
      { cause: expect.stringContaining("gave 500"), ended_by: "restart" },
    ],
    planned: [{ reason: expect.stringContaining("paused") }],
  });
  // The second lasted `tolerate` before heal acted.
  expect(uptime.outages[1].seconds).toBeGreaterThan(1);
  expect(uptime.availability).toBeCloseTo(uptime.up_seconds / (uptime.up_seconds + uptime.down_seconds));
  expect((await heal.run("uptime")).stdout).toMatch(
    /^web +\d+\.\d+% +2 .*heal's restart.*Docker restarted it/ms,
  );
  expect((await heal.run("report")).stdout).toMatch(
    /Outages:.*- web: [\d.]+% available, down for .* in 2 outages/s,
  );

  const log = (await heal.run("log", "--since", "1h")).stdout;
  expect([log.match(/ run /g)?.length, log.includes("restart web")]).toEqual([1, true]);
  expect((await heal.run("log", "--all")).stdout.match(/ run /g)).toHaveLength(4);
  expect((await heal.run("log", "--since", "1ms")).stdout).toBe("");
  expect((await heal.run("log", "wbe")).stderr).toContain('no service named "wbe"');
});
