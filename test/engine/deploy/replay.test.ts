import { rmSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { APP_IMAGE } from "../../support/image.ts";
import { BAD, NAME, Site, type Spec, TOOLS } from "../../support/release-site.ts";
import { waitFor } from "../../support/wait.ts";

test.for(TOOLS)(
  "nothing of a bad release reaches the stand-in, its data does, and the original stays down after a power cut (%s)",
  async (tool, { engine, heal, receiver }) => {
    const site = await new Site(engine, heal, tool).establish({}, { env: { MODE: "good" } });
    const good = await site.inspect();
    await engine.importImage("bad", ["ENV PATH=/new:/bin", 'CMD ["/bin/sh", "/bin/app", "serve"]']);
    await site.deploy({
      image: "bad",
      env: { ...BAD.env, MODE: "wrong" },
      flags: ["--health-cmd=false", "--health-interval=1s", "--health-retries=1"],
      compose: { healthcheck: { test: "false", interval: "1s", retries: 1 } },
    });
    await engine.docker("exec", NAME, "touch", "/data/marker");
    await site.becomes("unhealthy");

    const { code, stdout } = await heal.run("--dry-run");
    expect(code).toBe(1);
    for (const shown of ["nothing serves", "nobody holds it", "release verified", "emergency"])
      expect(stdout).toContain(shown);

    expect(await heal.pass()).toMatchObject({
      code: 4,
      states: { web: "emergency" },
      actions: ["web emergency done"],
    });

    const { Image, Config, HostConfig } = await site.inspect();
    expect([Image, Config.Env, Config.Cmd, Config.Healthcheck]).toEqual([
      good.Image,
      good.Config.Env,
      good.Config.Cmd,
      undefined,
    ]);
    expect(HostConfig.NetworkMode).toMatch(tool === "Compose" ? "shop_default" : "bridge");
    expect(Config.Labels["heal.role"]).toBe("emergency");
    expect(await engine.docker("exec", NAME, "ls", "/data")).toBe("marker");
    expect(site.overlapped()).toBe(false);

    await engine.cutPower();
    await engine.start();
    await waitFor("the stand-in to come back", () => site.serves());
    expect(await site.containers()).toEqual([`${NAME} running`]);
    expect(await heal.pass()).toMatchObject({ code: 4, actions: [] });
    expect(receiver.events()).toEqual(["escalated web"]);
  },
);

test.for(TOOLS)(
  "replaced twice, it keeps its networks and aliases and nothing generated; a sound deploy then clears up (%s)",
  async (tool, { engine, heal, receiver }) => {
    const networks = { back: ["api"], front: ["site"] };
    for (const name of Object.keys(networks)) await engine.api.createNetwork({ Name: name });
    const site = await new Site(engine, heal, tool, { networks }).establish();
    const aliases = async (): Promise<object> => {
      const { Id, NetworkSettings } = await site.inspect();
      return Object.entries(NetworkSettings.Networks).map(([name, { Aliases }]) => [
        name,
        [...new Set<string>(Aliases)].filter((alias) => !Id.startsWith(alias)).sort(),
      ]);
    };
    const before = await aliases();

    for (const round of ["1", "2"]) {
      const pass = await heal.pass("deploy", "--", ...site.command({ env: { ...BAD.env, ROUND: round } }));
      expect(pass).toMatchObject({ code: 4, actions: ["web rollback done"] });
      const { Id, Config } = await site.inspect();
      expect(await aliases()).toEqual(before);
      expect(Config.Hostname).toBe(Id.slice(0, 12));
      expect(Config).not.toHaveProperty("MacAddress");
    }

    await site.deploySound({ env: { FIXED: "yes" } });
    expect(await heal.pass()).toMatchObject({ code: 0, actions: [] });
    expect(await site.containers()).toEqual([`${NAME} running`]);
    expect(receiver.events()).toEqual(["escalated web", "escalated web", "resolved web"]);
    expect(site.overlapped()).toBe(false);
  },
);

test.for(TOOLS)(
  "a stand-in starts on the host's network and on another container's (%s)",
  async (tool, { engine, heal }) => {
    const address = `${engine.address}:8100`;
    const rollsBack = async (base: Spec): Promise<void> => {
      const site = new Site(engine, heal, tool, base);
      site.policy();
      await site.deploySound();
      const pass = await heal.pass("deploy", "--", ...site.command(BAD));
      expect(pass).toMatchObject({ code: 4, actions: ["web rollback done"] });
      expect((await site.inspect()).HostConfig.NetworkMode).toMatch(base.networkMode.split(":")[0]);
      for (const { Id } of await engine.api.listContainers({ all: true, filters: { name: [NAME] } }))
        await engine.api.getContainer(Id).remove({ force: true });
      rmSync(heal.stateDir, { recursive: true });
    };

    // Every test's engine has the same host network, so the app listens on this one's address alone.
    await rollsBack({ networkMode: "host", env: { PORT: address } });
    await engine.docker(
      "run",
      "--detach",
      "--name=owner",
      `--publish=${address}:8080`,
      APP_IMAGE,
      "sleep",
      "1000",
    );
    await rollsBack({ networkMode: "container:owner" });
  },
);
