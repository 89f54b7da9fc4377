import { cpSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "../../support/bed.ts";
import { writeImageArchive } from "../../support/image.ts";
import { succeed } from "../../support/process.ts";
import { checkoutPath, sandboxPath } from "../../support/sandbox.ts";
import { waitFor } from "../../support/wait.ts";

test("the image builds offline, heals a container and spares its own", { timeout: 240_000 }, async ({
  engine,
  app,
  heal,
  expect,
}) => {
  const archive = join(heal.dir, "base.tar");
  await writeImageArchive(archive, "node", "flock", "tini-static");
  await engine.importImage("base", [], archive);
  // The sandbox's copy of the build, since the checkout's may be rebuilt meanwhile.
  const context = join(heal.dir, "context");
  mkdirSync(context);
  for (const path of ["dist", "package.json", "node_modules/playwright-core", "deploy/Dockerfile"])
    cpSync(sandboxPath("package", path), join(context, path), { recursive: true });
  cpSync(checkoutPath(".dockerignore"), join(context, ".dockerignore"));
  const build = ["docker", "build", "--network=none", "--build-arg=BASE=base", "-f", "deploy/Dockerfile"];
  await succeed([...build, "-t", "heal", "."], { cwd: context, env: { DOCKER_HOST: engine.host } });

  const web = await app("web", { healthcheck: true, labels: { heal: "true" } });
  await engine.docker(
    ...["run", "--detach", "--name=watchdog", "--hostname=shop-1", "--label=heal=true"],
    ...["--health-cmd=false", "--health-interval=1s", "--health-retries=1"],
    ...["--security-opt=no-new-privileges:true", `--volume=${engine.socket}:/var/run/docker.sock`, "heal"],
  );
  const own = engine.api.getContainer("watchdog");
  const { State: started, Mounts } = await own.inspect();
  const inside = (...command: string[]): Promise<string> => engine.docker("exec", "watchdog", ...command);
  await waitFor("heal to refuse its own container", async () =>
    (await inside("heal", "log", "watchdog")).includes("own container"),
  );
  await web.crash();
  await waitFor("web to serve again", () => web.serves());

  expect(web.restarts()).toBe(1);
  expect((await own.inspect()).State.StartedAt).toBe(started.StartedAt);
  expect(await inside("readlink", "/proc/1/exe")).toContain("tini");
  expect(Mounts).toContainEqual(expect.objectContaining({ Type: "volume", Destination: "/var/lib/heal" }));
  await engine.docker("stop", "--time=60", "watchdog");
  expect((await own.inspect()).State.ExitCode).toBe(0);
});

test("Compose accepts the example", async ({ engine, expect }) => {
  const file = checkoutPath("deploy/compose.yml");
  const { services } = JSON.parse(await engine.docker("compose", "--file", file, "config", "--format=json"));
  expect(join(services.heal.build.context, services.heal.build.dockerfile)).toBe(
    checkoutPath("deploy/Dockerfile"),
  );
});
