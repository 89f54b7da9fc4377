import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { APP_IMAGE } from "../../support/image.ts";
import { succeed } from "../../support/process.ts";
import { BAD, NAME, Site } from "../../support/release-site.ts";
import { waitFor } from "../../support/wait.ts";

test("a stand-in has its inline config, secret, hook and anonymous volume; the original is saved; `down` stays down", async ({
  engine,
  heal,
  receiver,
}) => {
  const site = new Site(engine, heal, "Compose");
  const env = Object.assign(heal.env, { TOKEN: "sample-token" });
  const compose = (...args: string[]) => succeed(["docker", "compose", ...args], { env, cwd: heal.dir });
  const inside = (script: string) => engine.docker("exec", NAME, "sh", "-c", script);
  const write = (version: string, environment = {}) => {
    const web = {
      image: APP_IMAGE,
      environment,
      // Enough files that heal reads the whole container at once.
      command: [
        "sh",
        "-c",
        `echo log-${version}; for n in $$(seq 30); do echo own-${version} >/tmp/$$n; done; echo ${version} >>/data/rows; exec app serve`,
      ],
      ports: [`${engine.address}:${site.port}:8080`],
      network_mode: "bridge",
      volumes: ["/data"],
      configs: [{ source: "rules", target: "/etc/site/rules", uid: "5", mode: 0o440 }],
      secrets: ["token"],
      post_start: [
        {
          command: `sh -c 'echo "$$WHO $$(id -u)" >hook'`,
          user: "0",
          working_dir: "/www",
          environment: { WHO: version },
        },
      ],
    };
    const files = { configs: { rules: { content: version } }, secrets: { token: { environment: "TOKEN" } } };
    writeFileSync(
      join(heal.dir, "compose.yml"),
      JSON.stringify({ name: "shop", services: { web }, ...files }),
    );
  };
  const LOOK = "cat /etc/site/rules /run/secrets/token /www/hook; stat -c '%u %a' /etc/site/rules";
  site.policy({ deploy_grace: "0s" });
  write("v1");
  await compose("up", "--detach");
  await waitFor("v1 to serve", () => site.serves());
  await heal.pass();
  expect(await inside(LOOK)).toBe("v1sample-tokenv1 0\n5 440");
  await inside("touch /data/order");

  write("v2", BAD.env);
  const pass = await heal.pass(
    "deploy",
    "--",
    "sh",
    "-c",
    "docker compose down && docker compose up --detach",
  );

  expect(pass).toMatchObject({ code: 4, actions: ["web rollback done"] });
  expect(await inside(LOOK)).toBe("v1sample-tokenv1 0\n5 440");
  expect((await site.inspect()).HostConfig.NetworkMode).toBe("bridge");
  expect(await inside("ls /data")).toBe("order\nrows");
  expect(await compose("ps", "--all", "--format={{.Name}} {{.Image}}")).toMatch(
    /^shop-web-1 heal-known-good\/web:\w+$/,
  );
  const told = JSON.stringify(receiver.messages);
  expect(told).toMatch(/runs on today's data/);
  const [swap = ""] = readdirSync(join(heal.stateDir, "failed", "web"));
  const saved = (extension: string) => join(heal.stateDir, "failed", "web", swap, `${NAME}.${extension}`);
  expect(readFileSync(saved("log"), "utf8")).toContain("log-v2");
  expect(await succeed(["tar", "-xOf", saved("tar"), "tmp/30"])).toBe("own-v2");
  expect(statSync(saved("tar")).mode & 0o077).toBe(0);
  await engine.docker("volume", "prune", "--force");
  expect(await engine.docker("volume", "ls", "--quiet")).toContain(/in the volume (\w{64})/.exec(told)?.[1]);

  await compose("down");
  expect(await heal.pass()).toMatchObject({ states: { web: "held" }, actions: [] });
  expect(JSON.stringify(receiver.messages.at(-1))).toContain("removed the Compose project shop");
});

test("an original that cannot be saved is kept, and stopped when Compose starts it", async ({
  engine,
  heal,
  proxy,
  receiver,
}) => {
  const site = await new Site(engine, heal, "Compose").establish();
  const up = site.command(BAD);
  await site.deploy(BAD);
  proxy.fail("forbid", /\/changes/);
  const both = [`${NAME} running`, `${NAME}.heal-kept exited`];

  expect(await heal.pass("post-deploy")).toMatchObject({ code: 4 });
  expect(await site.containers()).toEqual(both);
  expect(JSON.stringify(receiver.messages)).toContain("could not be saved");

  // It cannot have the port while the stand-in does, so it leaves the network first.
  const kept = await engine.docker("ps", "--all", "--quiet", "--filter=name=heal-kept");
  await engine.docker("network", "disconnect", "shop_default", kept);
  await engine.docker(...up.slice(1, -2), "start");
  expect(await site.containers()).toContain(`${NAME}.heal-kept running`);

  expect(await heal.pass()).toMatchObject({ code: 4 });
  expect(await site.containers()).toEqual(both);
  expect(JSON.stringify(receiver.messages.at(-1))).toContain("runs beside its stand-in");
});
