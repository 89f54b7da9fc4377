import { expect, test } from "vitest";
import { hostForFile } from "./host.ts";
import {
  awaitKnownGood,
  BUILD_AND_DEPLOY,
  crashWeb,
  SERVES,
  SHOP_POLICY,
  startShop,
  useContainerdStore,
  writeRelease,
} from "./shop.ts";

const host = hostForFile();
const HEALTHY = "sudo heal status | grep -E 'web +(healthy|healed)'";
const dockerState = async () => (await host.run("systemctl is-active docker.service")).stdout.trim();

test("a user with sudo installs the daemon, and doctor finds nothing wrong", async () => {
  await useContainerdStore(host);
  await startShop(host);
  await host.installPackage("current");
  await host.writePolicy(SHOP_POLICY);

  const { stdout, stderr } = await host.installHeal("systemd --daemon");

  expect(stdout).toContain("run: sudo systemctl daemon-reload && sudo ");
  expect(stderr).toContain("The group docker may not read /etc/heal/heal.env");
  await awaitKnownGood(host);
  expect(await host.sh("sudo heal doctor")).toContain("Nothing is wrong.");
});

test("a crash is repaired", async () => {
  await crashWeb(host);

  expect(await host.events(1)).toEqual(["healed web"]);
  await host.sh(SERVES);
});

test("the repair is in the journal", async () => {
  const journal = await host.sh("sudo journalctl --unit heal-daemon --output cat");
  expect(journal.split("\n")).toContainEqual(expect.stringMatching(/(?=.*\bweb\b).*\b(start|healed)/));
});

test("a user who may not read heal.env is told so, and nobody is paged", async () => {
  for (const command of ["heal", "heal smart", "heal daemon", BUILD_AND_DEPLOY]) {
    const { code, stderr } = await host.run(command, "ci");
    expect(stderr).toContain("needs HEAL_WEBHOOK from /etc/heal/heal.env, which the user ci may not read");
    expect(code).toBe(2);
  }
  await host.sh("sudo chmod 600 /etc/heal/heal.yml");
  expect((await host.run("heal", "ci")).stderr).toContain("/etc/heal/heal.yml: the policy cannot be read");
  await host.sh("sudo chmod 644 /etc/heal/heal.yml");

  expect(await host.events()).toEqual([]);
});

test("after the cure that heal prints, CI deploys, and a bad build is rolled back", async () => {
  const { stderr } = await host.run("heal", "ci");
  await host.sh(/sudo chgrp .+/.exec(stderr)?.[0] ?? "false");
  await writeRelease(host, "doomed");

  expect(await host.run(BUILD_AND_DEPLOY, "ci")).toMatchObject({ code: 4 });
  await host.sh(`${SERVES}; docker exec shop-web-1 test -e /state/first`);

  await writeRelease(host, "second");
  expect(await host.run(BUILD_AND_DEPLOY, "ci")).toMatchObject({ code: 0 });
  await host.until(HEALTHY);
  await host.sh("docker exec shop-web-1 test -e /state/second; heal log --verify", "ci");
  expect(await host.events(2)).toEqual(["escalated web", "resolved web"]);
});

/** systemd lets Docker start three times in a minute, and these tests can be quicker than that. */
const FORGET_STARTS = "sudo systemctl reset-failed docker";

test("what an engine restart stopped is started again, and nobody is paged", async () => {
  await host.sh(`${FORGET_STARTS}; sudo systemctl restart docker`);

  expect(await host.events(1)).toEqual(["healed web"]);
  await host.sh(SERVES);
});

test("an engine that a person has stopped stays stopped, and that is said once", async () => {
  await host.sh("sudo systemctl stop docker");

  expect(await host.messages(1)).toMatchObject([
    { text: expect.stringContaining("Docker has been stopped") },
  ]);
  for (const [command, user] of [
    ["heal", "ci"],
    ["sudo heal smart", "ops"],
  ])
    expect(await host.run(command, user)).toMatchObject({ code: 3 });
  expect((await host.run("sudo heal doctor")).stdout).toContain("Docker has been stopped");
  expect(await dockerState()).toBe("inactive");
  expect(await host.events()).toEqual([]);

  await host.sh(`${FORGET_STARTS}; sudo systemctl start docker`);
  expect((await host.events(2)).sort()).toEqual(["healed web", "resolved heal"]);
});

test("under a pause it stays stopped, and nothing is said", async () => {
  await host.sh("sudo heal pause --for 10m; sudo systemctl stop docker");

  await host.until("sudo heal log -n 1 | grep 'Docker has been stopped'");
  expect(await dockerState()).toBe("inactive");
  expect(await host.events()).toEqual([]);

  await host.sh(`${FORGET_STARTS}; sudo systemctl start docker; sudo heal resume`);
  expect(await host.events(1)).toEqual(["healed web"]);
});

test.each(["power-off", "cut-power"] as const)("after a %s and a boot, the shop is back", async (how) => {
  await host.end(how);
  await host.boot();

  expect(await host.events(1)).toEqual(["healed web"]);
  await host.sh(`${SERVES}; sudo heal log --verify`);
});

test("a daemon that is killed is reported, and comes back", async () => {
  await host.sh("sudo systemctl kill --signal KILL heal-daemon");

  expect(await host.events(2)).toEqual(["escalated heal", "resolved heal"]);
  await host.sh("systemctl is-active heal-daemon");
});

test("uninstall needs root, stops heal, and keeps the policy, the state and the shop", async () => {
  const units = "ls -R /etc/systemd/system /var/lib/systemd/timers | grep heal- || true";
  const before = await host.sh(units);
  expect(await host.run("heal uninstall")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("as root"),
  });
  expect(await host.sh("sudo heal uninstall --dry-run")).toContain("Would remove");
  expect(await host.sh(`systemctl is-active --quiet heal-daemon; ${units}`)).toBe(before);

  expect(await host.sh("sudo heal uninstall")).toContain("Kept /var/lib/heal");

  expect(
    await host.sh(
      `${units}; systemctl list-units --all --no-legend 'heal-*'; pgrep -f 'bin/hea[l] ' || true`,
    ),
  ).toBe("");
  expect(await host.sh("sudo heal uninstall")).toContain("Nothing that");
  expect(JSON.parse(await host.sh("sudo heal status --json")).loops).not.toContainEqual(
    expect.objectContaining({ name: "watch" }),
  );
  await host.sh(`test -e /etc/heal/heal.yml; sudo heal log --verify; ${SERVES}`);
  expect(await host.events()).toEqual([]);
});
