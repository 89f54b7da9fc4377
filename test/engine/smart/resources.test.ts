import { mkdtempSync, rmSync, statfsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { inlineTest as test } from "../../support/bed.ts";
import { startDaemon } from "../../support/daemon.ts";
import { succeed } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";

test("under the daemon, a leak is restarted before its OOM kill, and a growing file cache is left", async ({
  engine,
  heal,
  onTestFinished,
}) => {
  // The sandbox is a tmpfs, whose files would count as shared memory.
  const disk = mkdtempSync("/var/tmp/heal-cache-");
  onTestFinished(() => rmSync(disk, { recursive: true, force: true }));
  const grow = (folder: string, megabytes: number) =>
    `trap exit TERM; for n in $(seq 64); do dd if=/dev/zero of=${folder}/$n bs=1M count=${megabytes} conv=fsync 2>/dev/null; sleep 1; done; sleep 1d`;
  const run = (name: string, ...rest: string[]) =>
    engine.docker("run", "-d", `--name=${name}`, "--memory=64m", "--memory-swap=64m", ...rest);
  await run("cache", `--volume=${disk}:/data`, "heal-app", "sh", "-c", grow("/data", 4));
  await run("leak", "--tmpfs=/data", "heal-app", "sh", "-c", grow("/data", 1));
  const service = (container: string) => ({
    container,
    allow: ["restart"],
    memory: { above: "25%", for: "1s", try: ["restart"] },
  });
  heal.policy({ services: { leak: service("leak"), cache: service("cache") } });

  await startDaemon(heal, "--smart-interval", "1s");
  const closed = await waitFor(
    "the leak's cure",
    async () => (await heal.audit()).find(({ kind }) => kind === "closed"),
    90_000,
  );

  expect(closed).toMatchObject({ service: "leak", text: expect.stringMatching(/healed.*memory/) });
  expect((await heal.audit()).filter(({ kind, service }) => kind === "intent" && service !== "leak")).toEqual(
    [],
  );
  expect(await engine.docker("events", "--since=0", "--until=0s", "--filter=event=oom")).toBe("");
});

test("on a full disk, pruning is opt-in, and spares the known-good image and every volume", async ({
  app,
  engine,
  heal,
  receiver,
}) => {
  const root = join(engine.dir, "data");
  await engine.stop();
  await succeed(["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", root]);
  await engine.start();
  const good = await engine.importImage("web");
  const web = await app("web", { image: "web" });
  const services = { web: web.service({ allow: ["rollback"] }) };
  await heal.adopt({ defaults: { soak: "0s" }, services });
  await engine.docker("rm", "--force", "web");
  const waste = await engine.importImage("web", ["ENV RELEASE=2"]);
  await engine.importImage("web", ["ENV RELEASE=3"]);
  await web.run({ image: "web" });
  await engine.docker("volume", "create", "unused");
  const { bavail, bsize } = statfsSync(root);
  await succeed(["fallocate", "-l", String(bavail * bsize - 2 ** 19), join(root, "ballast")]);
  const images = () => engine.docker("images", "--all", "--quiet", "--no-trunc");

  heal.policy({ services });
  await heal.pass("smart");
  expect(await heal.pass("smart")).toMatchObject({ code: 1, stop: "needs-human" });
  expect(await images()).toContain(waste);

  heal.policy({ services, host: { allow: ["prune"] } });
  await heal.pass("smart");
  expect(await images()).not.toContain(waste);
  expect(await images()).toContain(good);
  expect(await engine.docker("volume", "ls", "--quiet")).toBe("unused");
  expect(receiver.events()).toEqual(["escalated"]);
});
