import { readFileSync, writeFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import type { Heal } from "../../support/heal.ts";
import { APP_IMAGE } from "../../support/image.ts";
import { BAD, NAME, Site, TOOLS } from "../../support/release-site.ts";

/** The conditions that a dry run finds against an emergency container, each as "NAME: REASON". */
async function objections(heal: Heal): Promise<string[]> {
  const { conditions } = JSON.parse((await heal.pass("--dry-run")).stdout).services[0];
  expect(conditions).toHaveLength(3);
  return conditions.flatMap(({ name, holds, reason }: Record<string, string>) =>
    holds ? [] : [`${name}: ${reason}`],
  );
}

test("a dry run shows each condition, and each one alone refuses", async ({
  engine,
  heal,
  proxy,
  site: serve,
}) => {
  const site = await new Site(engine, heal).establish();
  await site.deploy({ ...BAD, flags: ["--health-cmd=false", "--health-interval=1s", "--health-retries=1"] });
  await site.becomes("unhealthy");
  const writes = proxy.writes().length;
  const refuses = async (objection: RegExp): Promise<void> => {
    expect(await objections(heal)).toEqual([expect.stringMatching(objection)]);
    expect((await heal.pass()).actions).toEqual([]);
  };

  const { code, stdout } = await heal.run("--dry-run");
  expect(code).toBe(1);
  for (const shown of ["nothing serves", "nobody holds it", "release verified", "emergency"])
    expect(stdout).toContain(shown);

  site.policy({ http: [{ url: await serve((_, response) => response.end("ok")) }] });
  await refuses(/^nothing serves: something still serves/);
  site.policy();

  await heal.run("pause", "web", "--for", "10m");
  await refuses(/^nobody holds it: .*pause/);
  await heal.run("resume", "web");

  const [file = ""] = site.releaseFiles();
  const saved = readFileSync(file, "utf8");
  writeFileSync(file, saved.replace("/bin/app", "/bin/other"));
  await refuses(/^release verified: .*altered/);
  writeFileSync(file, saved);

  await engine.docker("stop", NAME);
  await refuses(/^nobody holds it: .*stop/);
  expect(proxy.writes()).toHaveLength(writes);
});

test.for(TOOLS)(
  "a removed container gets a stand-in on its data, which outlives its expiry (%s)",
  async (tool, { engine, heal, receiver }) => {
    const site = await new Site(engine, heal, tool).establish();
    await engine.docker("exec", NAME, "touch", "/data/marker");
    await engine.docker("rm", "--force", NAME);
    expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "held" }, actions: [] });

    site.policy({ deploy_grace: "0s", emergency_expiry: "1s" });
    expect(await heal.pass()).toMatchObject({ code: 4, actions: ["web emergency done"] });
    expect(await engine.docker("exec", NAME, "ls", "/data")).toBe("marker");

    await site.reachesAge(1000);
    for (const pass of await heal.passes(2)) expect(pass).toMatchObject({ code: 4, actions: [] });
    expect(receiver.events()).toEqual(["escalated web", "escalated web"]);
    expect(receiver.messages[1]?.text).toMatch(/expir/);
    expect(await site.serves()).toBe(true);
  },
);

test.for(TOOLS)(
  "it refuses, and names them, where others share the network (%s)",
  async (tool, { engine, heal, receiver }) => {
    const site = await new Site(engine, heal, tool).establish();
    await site.deploy(BAD);
    await engine.docker(
      "run",
      "--detach",
      "--name=tunnel",
      `--network=container:${NAME}`,
      APP_IMAGE,
      "sleep",
      "1000",
    );

    expect(await heal.pass("post-deploy")).toMatchObject({ code: 1, actions: [] });

    expect(receiver.messages[0]?.text).toContain("tunnel would lose the network");
  },
);

test.for(TOOLS)(
  "migrated data: a differing heal.schema leaves it untouched; with none there is one try, undone (%s)",
  async (tool, { engine, heal, receiver }) => {
    const site = await new Site(engine, heal, tool).establish({}, { prelude: "[ ! -e /data/v2 ] || exit 1" });
    const migrating = { ...BAD, prelude: "touch /data/v2" };

    await site.deploy({ ...migrating, labels: { "heal.schema": "2" } });
    expect(await heal.pass("post-deploy")).toMatchObject({ code: 1, actions: [] });
    expect(receiver.messages[0]?.text).toContain("heal.schema");

    await site.deploy(migrating);
    const { Id } = await site.inspect();
    expect(await heal.pass("post-deploy")).toMatchObject({
      code: 1,
      actions: ["web rollback done", "web restore done"],
    });
    expect(await heal.pass()).toMatchObject({ code: 1, actions: [] });
    expect(await site.inspect()).toMatchObject({ Id, State: { Running: true } });
    expect(await site.containers()).toEqual([`${NAME} running`]);
    expect(receiver.events()).toEqual(["escalated web", "escalated web"]);
  },
);
