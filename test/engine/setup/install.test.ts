import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { servicesOf } from "../../support/app.ts";
import { inlineTest as test } from "../../support/bed.ts";
import { start, succeed } from "../../support/process.ts";
import { sandboxPath } from "../../support/sandbox.ts";
import { install, runCronLine, variablesFile, writeVariables } from "./root.ts";

const ODD = "it's 100% ${HOME} $x";

for (const flags of [[], ["--daemon"]]) {
  test(`systemd has no complaint about the units of install systemd ${flags}`, async ({ heal, expect }) => {
    heal.policy({});
    // systemd checks that the program is where the unit says.
    const node = join(heal.dir, "bin", "a 5% $node");
    cpSync(process.execPath, node);
    // Some builds of Node keep their libraries beside them.
    symlinkSync(join(process.execPath, "../../lib"), join(heal.dir, "lib"));
    heal.command = [node, sandboxPath("bin/heal")];
    const { stdout } = await install(heal, "systemd", ...flags, "--json", "--state-dir", join(heal.dir, ODD));
    const { files, enable } = JSON.parse(stdout);
    const paths = files.map(({ path }: { path: string }) => path);
    expect(paths).toHaveLength(flags.length > 0 ? 4 : 9);

    const verified = await start(["systemd-analyze", "verify", ...paths], {
      env: { SYSTEMD_LOG_LEVEL: "debug" },
    }).finished;
    expect(verified.stdout).toContain(`ReadWritePaths: -${join(heal.dir, ODD)}\n`);
    const { code, stderr } = await start(["systemd-analyze", "verify", ...paths]).finished;
    expect(stderr.split("\n").filter((line) => line.includes("heal"))).toEqual([]);
    expect(code).toBe(0);

    expect(existsSync(join(heal.dir, "etc/systemd/system/timers.target.wants"))).toBe(false);
    await succeed(["sh", "-c", enable]);
    expect(readdirSync(join(heal.dir, "etc/systemd/system/timers.target.wants"))).toContain(
      "heal-report.timer",
    );
  });
}

test("the cron line heals in a bare environment, with odd paths", async ({ heal, app, receiver, expect }) => {
  const web = await app("web");
  heal.policy({
    services: servicesOf(web),
    notify: [{ type: "webhook", url: "${HOOK}", events: ["healed"] }],
  });
  const [policy, state, variables] = ["yml", "state", "env"].map((end) => join(heal.dir, `${ODD}.${end}`));
  renameSync(heal.policyFile, policy);
  writeVariables(variables, `HOOK='${receiver.url}?a=1&b=2'\n`);
  const paths = ["--policy", policy, "--state-dir", state, "--variables", variables];
  expect((await heal.run("install", "cron", "--root", heal.dir, ...paths)).code).toBe(0);

  expect(await runCronLine(heal.dir)).toMatchObject({ code: 0, stdout: "", stderr: "" });
  await web.crash();
  expect((await runCronLine(heal.dir)).code).toBe(0);
  expect(await web.serves()).toBe(true);
  expect(receiver.events()).toEqual(["healed web"]);
  expect(existsSync(join(state, "state.json"))).toBe(true);
});

test("a variable that the runs lack is named, and they say so too", async ({ heal, receiver, expect }) => {
  heal.env.HOOK = `${receiver.url}/s3cr3t-t0ken`;
  heal.policy({ notify: [{ type: "webhook", url: "${HOOK}" }] });
  writeVariables(variablesFile(heal), "# a comment\n'never closed\n");
  const { code, stdout, stderr } = await install(heal, "cron");
  expect(code).toBe(0);
  expect(stderr).toContain("The policy reads HOOK from this shell");
  expect(stderr).toContain("read differently: 2.");
  expect(stdout + stderr + readFileSync(join(heal.dir, "etc/cron.d/heal"))).not.toContain("s3cr3t");

  expect((await runCronLine(heal.dir)).code).toBe(2);
  expect(receiver.messages[0]?.text).toContain("HOOK");
  writeVariables(variablesFile(heal), `HOOK=${heal.env.HOOK}\n`);
  expect((await install(heal, "cron")).stderr).not.toContain("HOOK");
});

test("root and a member of the docker group share the state, old files too", async ({
  heal,
  app,
  expect,
}) => {
  const web = await app("web");
  await heal.adopt({ services: servicesOf(web) });
  chmodSync(heal.dir, 0o755);
  const outside = join(heal.dir, "outside");
  writeFileSync(outside, "", { mode: 0o600 });
  symlinkSync(outside, join(heal.stateDir, "link"));
  const user = ["setpriv", "--reuid=4321", "--regid=4321"];
  const member = [...user, "--groups=docker", "heal"];
  const as = async (command: string[], ...args: string[]): Promise<number | null> => {
    heal.command = command;
    return (await heal.run(...args)).code;
  };
  heal.env.HOME = heal.dir;
  expect(await as(member, "watch")).toBe(2);

  heal.command = ["heal"];
  expect((await install(heal, "systemd")).code).toBe(0);
  expect(await succeed(["stat", "-c", "%a %G", heal.stateDir])).toBe("2770 docker");
  expect(statSync(outside).mode & 0o777).toBe(0o600);
  for (const command of [member, ["heal"], member]) {
    await web.crash();
    expect(await as(command, "watch")).toBe(0);
  }
  expect(web.restarts()).toBe(3);
  expect(await as(member, "log", "--verify")).toBe(0);
  expect(await as([...user, "--clear-groups", "heal"], "log")).toBe(2);
});

test("a dry run writes nothing, and a second run changes nothing", async ({ heal, expect }) => {
  heal.policy({});
  const root = join(heal.dir, "root");
  const run = async (...flags: string[]): Promise<Set<boolean>> => {
    const { stdout } = await heal.run("install", "systemd", "--root", root, "--json", ...flags);
    return new Set(JSON.parse(stdout).files.map(({ changed }: { changed: boolean }) => changed));
  };
  heal.env.HEAL_STATE_DIR = undefined;
  expect(await run("--dry-run")).toEqual(new Set([true]));
  expect(readdirSync(heal.dir)).toEqual(["heal.yml"]);
  expect(await run()).toEqual(new Set([true]));
  expect(await run()).toEqual(new Set([false]));
  expect(statSync(join(root, "var/lib/heal")).mode & 0o7777).toBe(0o2770);
  expect(readFileSync(join(root, "etc/systemd/system/heal-watch.service"), "utf8")).not.toContain(root);
});

test("what cannot work is refused before anything is written", async ({ heal, expect }) => {
  const foreign = join(heal.dir, "photos");
  mkdirSync(join(foreign, "2029"), { recursive: true });
  const refusal = async (...args: string[]): Promise<string> => {
    const { code, stderr } = await install(heal, ...args);
    expect(code).toBe(2);
    return stderr;
  };
  heal.policy({});
  expect(await refusal("launchd")).toContain("heal install systemd");
  expect(await refusal("cron", "--daemon")).toContain("cannot keep a daemon");
  expect(await refusal("cron", "--group", "no-such-group")).toContain("no group");
  expect(await refusal("cron", "--state-dir", foreign)).toContain("not heal's");
  expect(await refusal("cron", "--state-dir", join(heal.dir, "a\nb"))).toContain("line breaks");
  heal.policy({ servises: {} });
  expect(await refusal("systemd")).toContain("servises");
  expect(readdirSync(heal.dir).sort()).toEqual(["heal.yml", "photos"]);
});
