import { expect, test } from "vitest";
import { hostForFile } from "./host.ts";
import { crashWeb, SERVES, SHOP_POLICY, startShop, useContainerdStore } from "./shop.ts";

const host = hostForFile();
const withWeb = (keys: object) => ({
  ...SHOP_POLICY,
  services: { web: { ...SHOP_POLICY.services.web, ...keys } },
});

test("the timers repair a crash", async () => {
  // containerd gets a small disk of its own, for a later test to fill.
  await host.sh(
    "sudo systemctl stop docker containerd; sudo mount -t tmpfs -o size=200m tmpfs /var/lib/containerd",
  );
  // These tests start passes by hand, more often than systemd's five in ten seconds.
  await host.write("/etc/systemd/system.conf.d/starts.conf", "[Manager]\nDefaultStartLimitIntervalSec=0\n");
  await host.sh("sudo systemctl daemon-reload");
  await useContainerdStore(host);
  await startShop(host);
  await host.installPackage("current");
  await host.writePolicy(SHOP_POLICY);
  await host.installHeal("systemd");
  await host.sh("sudo systemctl start heal-watch");

  await crashWeb(host);

  expect(await host.events(1)).toEqual(["healed web"]);
  await host.sh(SERVES);
});

test("every unit does its work under its hardening, the browser included", async () => {
  await host.writePolicy(withWeb({ pages: [{ url: "http://127.0.0.1:8080/" }] }));

  await host.sh(
    "sudo systemctl start heal-watch; for loop in smart learn report; do sudo systemctl start heal-$loop; done",
  );

  await host.until("sudo systemctl start heal-watch && sudo sh -c 'ls /var/lib/heal/releases/web/*/*.png'");
  expect(await host.sh("systemctl list-units --failed --no-legend 'heal-*'")).toBe("");
  await host.writePolicy(SHOP_POLICY);
  await host.messages();
});

test("a pass does not start an engine that a person has stopped", async () => {
  await host.sh(
    "sudo systemctl stop docker; sudo systemctl start heal-watch; sudo systemctl start heal-watch",
  );

  expect((await host.run("systemctl is-active docker.service")).stdout).toBe("inactive\n");
  expect(await host.events(1)).toEqual(["escalated heal"]);
  await host.sh("sudo systemctl start docker heal-watch");
  expect((await host.events(2)).sort()).toEqual(["healed web", "resolved heal"]);
});

test("the disk that holds containerd's images is watched", async () => {
  const free = Number(await host.sh("sudo df --output=avail --block-size=1 /var/lib/containerd | tail -n 1"));
  await host.sh(
    `sudo fallocate --length ${free - 2 ** 20} /var/lib/containerd/filler; sudo systemctl start heal-smart`,
  );

  expect(await host.messages(1)).toMatchObject([{ text: expect.stringContaining("/var/lib/containerd") }]);
  await host.sh("sudo rm /var/lib/containerd/filler; sudo systemctl start heal-smart");
  expect(await host.events(1)).toEqual(["resolved heal"]);
});

test("doctor says whether a memory rule can be read", async () => {
  await host.writePolicy(withWeb({ memory: { above: "80%" } }));
  // Whether the host has a memory controller depends on the machine that it runs on.
  const hasController = (await host.sh("docker info --format '{{.MemoryLimit}}'")) === "true";

  const { findings } = JSON.parse((await host.run("sudo heal doctor --json")).stdout);

  expect(findings.filter(({ check }) => check === "memory")).toMatchObject([
    { level: hasController ? "ok" : "problem" },
  ]);
  await host.writePolicy(SHOP_POLICY);
});

test("cron takes over from the timers, and is uninstalled in turn", async () => {
  await host.sh("sudo heal uninstall");
  expect(await host.sh("systemctl list-timers --all --no-legend 'heal-*'")).toBe("");
  await crashWeb(host);

  await host.installHeal("cron");

  expect(await host.events(1)).toEqual(["healed web"]);
  expect(await host.sh("sudo heal uninstall")).toContain("Removed /etc/cron.d/heal");
});
