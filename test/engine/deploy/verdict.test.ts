import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { Site } from "../../support/release-site.ts";

test("a healthy release on the wrong port is rolled back, and a dead proxy is not", async ({
  app,
  engine,
  heal,
}) => {
  const web = await app("web", { healthcheck: true });
  const policy = (url: string) => ({
    defaults: { soak: "0s" },
    services: { web: web.service({ allow: ["rollback"], http: [{ url }] }) },
  });
  await heal.adopt(policy(web.url));
  await engine.docker("rm", "--force", "web");
  await engine.docker(
    "run",
    "--detach",
    "--name=web",
    "--health-cmd=app probe",
    "--health-interval=1s",
    "heal-app",
  );

  heal.policy(policy("http://127.0.0.1:1/"));
  expect(await heal.pass("post-deploy")).toMatchObject({ code: 1, actions: [] });
  heal.policy(policy(web.url));
  expect(await heal.pass("post-deploy")).toMatchObject({ code: 4, actions: ["web rollback done"] });
});

test("a release is not started on a folder that is gone, nor on data that has moved", async ({
  engine,
  heal,
}) => {
  const folder = join(heal.dir, "release-1");
  mkdirSync(folder);
  const site = await new Site(engine, heal).establish({}, { flags: [`--volume=${folder}:/old`] });
  const bad = { env: { NEEDS: "http://127.0.0.1:1/" } };

  await site.deploy({ ...bad, flags: ["--volume=moved:/new"] });
  expect(await heal.pass("post-deploy")).toMatchObject({
    code: 1,
    actions: [],
    reasons: { web: expect.stringContaining("moved to /new") },
  });

  rmSync(folder, { recursive: true });
  await site.deploy(bad);
  expect(await heal.pass("post-deploy")).toMatchObject({
    code: 1,
    actions: ["web rollback failed", "web restore done"],
  });
});

test("CI is not green for a service that is gone, or that the deploy left stopped", async ({ app, heal }) => {
  await Promise.all(["web", "api"].map((name) => app(name, { labels: { heal: "true" } })));

  expect(await heal.pass("deploy", "web", "apl", "--", "true")).toMatchObject({
    code: 1,
    states: { web: "healthy", apl: "failing" },
  });
  expect(await heal.pass("deploy", "--", "sh", "-c", "docker stop api >&2")).toMatchObject({
    code: 3,
    states: { api: "unknown" },
  });
  expect(await heal.pass("post-deploy")).toMatchObject({ code: 0, states: { api: "held" } });
});
