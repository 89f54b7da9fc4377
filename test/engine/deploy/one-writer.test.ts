import { chmodSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { inlineTest as test } from "../../support/bed.ts";
import { APP_IMAGE } from "../../support/image.ts";
import { BAD, NAME, Site } from "../../support/release-site.ts";
import { waitFor } from "../../support/wait.ts";

const POSTGRES = "/usr/lib/postgresql";
// This machine's own PostgreSQL runs in the test image.
const PROGRAMS = ["/usr", "/lib", "/lib64", "/etc/passwd"].map((path) => `--volume=${path}:${path}:ro`);
const SERVE = "[ -e $PGDATA/PG_VERSION ] || initdb --no-sync -U shop; exec postgres -k '' -c fsync=off";

test("a PostgreSQL that is renamed or being restored never gets a second server on its data", async ({
  engine,
  heal,
}) => {
  const folder = join(engine.dir, "srv", "db");
  mkdirSync(folder, { recursive: true });
  chmodSync(folder, 0o777);
  symlinkSync(folder, join(engine.dir, "link"));
  await engine.docker(
    "volume",
    "create",
    "-o",
    "type=none",
    "-o",
    "o=bind",
    "-o",
    `device=${folder}`,
    "data",
  );
  await engine.docker(
    "volume",
    "create",
    "-o",
    "type=none",
    "-o",
    "o=bind",
    "-o",
    `device=${folder}`,
    "same",
  );
  const sql = (name: string, query: string) =>
    engine.docker("exec", name, "psql", "-h", "127.0.0.1", "-U", "shop", "-Atc", query, "postgres");
  const running = async () => (await engine.docker("ps", "--format={{.Names}}")).split("\n").sort();
  const path = `PATH=${POSTGRES}/${readdirSync(POSTGRES)[0]}/bin:/bin`;
  const settings = [
    "--user=65534",

    "--env=PGDATA=/data/pg",
    `--env=${path}`,
    ...PROGRAMS,
  ];
  await engine.docker(
    "run",
    "-d",
    "--init",
    "--name=db",
    "-v",
    "data:/data",
    ...settings,
    APP_IMAGE,
    "sh",
    "-c",
    SERVE,
  );
  await waitFor("PostgreSQL", () => sql("db", "create table orders as select 1 as id"));
  await heal.adopt({
    defaults: { soak: "0s", deploy_grace: "0s" },
    services: { db: { container: "db", allow: ["start", "restart", "emergency"] } },
  });
  const isRefusedFor = async (name: string, reason: RegExp) => {
    expect(await heal.pass()).toMatchObject({
      code: 1,
      actions: [],
      reasons: { db: expect.stringMatching(reason) },
    });
    expect(await running()).toEqual([name]);
  };
  const restore = (mount: string) =>
    engine.docker("run", "--detach", "--name=restore", "--network=none", mount, APP_IMAGE, "sleep", "1000");

  await engine.docker("rename", "db", "db-old");
  await isRefusedFor("db-old", /renamed to db-old/);
  await sql("db-old", "insert into orders values (2)");
  await engine.docker("rename", "db-old", "db");
  expect(await heal.pass()).toMatchObject({ code: 0 });

  // It crashes, and someone begins a restore before heal has started it.
  await engine.docker("exec", "--detach", "db", "killall", "-ABRT", "postgres");
  await engine.docker("wait", "db");
  await restore("--volumes-from=db");
  await isRefusedFor("restore", /restore now writes its data/);

  await engine.docker("rm", "db");
  for (const source of [
    "data",
    "same",
    folder,
    join(folder, ".."),
    join(folder, "pg"),
    join(engine.dir, "link"),
  ]) {
    await engine.docker("rm", "--force", "restore");
    await restore(`--volume=${source}:/target`);
    await isRefusedFor("restore", /restore now writes its data/);
  }

  // A backup only reads, and is no obstacle.
  await engine.docker("rm", "--force", "restore");
  await restore("--volume=data:/target:ro");
  expect(await heal.pass()).toMatchObject({ code: 4, actions: ["db emergency done"] });
  expect(await waitFor("the stand-in", () => sql("db", "select count(*) from orders"))).toBe("2");
});

test("an undoing that the engine itself answers with 403 still ends the swap", async ({
  engine,
  heal,
  proxy,
}) => {
  await engine.docker("network", "create", "--subnet=172.31.7.0/24", "fixed");
  const address = ["--network=fixed", "--ip=172.31.7.9"];
  const site = await new Site(engine, heal, "docker run", { flags: address }).establish();
  await site.deploy(BAD);
  proxy.before(/rename\?name=shop-web-1$/, () =>
    engine.docker("run", "--detach", ...address, APP_IMAGE, "sleep", "1000"),
  );

  const { code, stdout } = await heal.pass("post-deploy");

  expect([code, await site.containers()]).toEqual([1, [`${NAME} exited`]]);
  expect(stdout).toContain("Address already in use");
  expect(stdout).not.toContain("socket proxy");
  expect(readdirSync(join(heal.stateDir, "swaps"))).toEqual([]);
});
