import { expect, test } from "vitest";
import { hostForFile } from "./host.ts";
import {
  awaitKnownGood,
  BUILD_AND_DEPLOY,
  crashWeb,
  SERVES,
  SHOP_POLICY,
  startShop,
  writeRelease,
} from "./shop.ts";

const host = hostForFile();
const status = async () => JSON.parse(await host.sh("sudo heal status --json || true"));
const daemonPid = () => host.sh("systemctl show heal-daemon --property MainPID --value");
let before: { status: Awaited<ReturnType<typeof status>>; log: string; pid: string };

test("the last release gathers a release, a repair, an open incident and a pause", async () => {
  await startShop(host);
  await host.sh(
    "docker import /mnt/app.tar app; for name in mail cron; do docker run --detach --name $name app /bin/app serve; done",
  );
  await host.installPackage("released");
  const others = { mail: { container: "mail", allow: [] }, cron: { container: "cron", allow: ["start"] } };
  await host.writePolicy({ ...SHOP_POLICY, services: { ...SHOP_POLICY.services, ...others } });
  await host.installHeal("systemd --daemon");
  await awaitKnownGood(host);

  await crashWeb(host);
  await host.sh("sudo heal pause cron --for 1h --reason moving");
  await host.sh("for name in mail cron; do docker exec --detach $name app crash; done");

  expect((await host.events(2)).sort()).toEqual(["escalated mail", "healed web"]);
  before = { status: await status(), log: await host.sh("sudo heal log --json"), pid: await daemonPid() };
});

test("an upgrade as the manual gives it keeps all of that, and tells nobody anything twice", async () => {
  await host.installPackage("current");
  await host.installHeal("systemd --daemon");
  const upgradedMs = Date.now();

  expect(await daemonPid()).not.toBe(before.pid);
  const lastPassMs = async () =>
    Date.parse((await status()).loops.find(({ name }) => name === "watch").good_at);
  await expect.poll(lastPassMs, { timeout: 90_000, interval: 2000 }).toBeGreaterThan(upgradedMs);
  const { incidents, pauses, services, damage } = await status();
  expect(incidents).toMatchObject(before.status.incidents.map(({ id, opened_at }) => ({ id, opened_at })));
  expect(pauses).toEqual(before.status.pauses);
  expect(services.find(({ name }) => name === "web").repairs_left).toBe(19);
  expect(damage).toEqual([]);
  expect(await host.sh("sudo heal log --verify >&2; sudo heal log --json")).toContain(before.log);
  expect(await host.sh("docker inspect --format '{{.State.Status}}' cron")).toBe("exited");
  expect(await host.events()).toEqual([]);
});

test("the old incident gets its all-clear", async () => {
  await host.sh("docker start mail");

  const { id } = before.status.incidents.find(({ service }) => service === "mail");
  expect(await host.messages(1)).toMatchObject([{ event: "resolved", incident: id }]);
});

test("a bad deploy goes back to the release that the old version recorded", async () => {
  await writeRelease(host, "doomed");

  const deploy = `sudo ${BUILD_AND_DEPLOY.replace("deploy", "deploy web")}`;
  expect(await host.run(deploy)).toMatchObject({ code: 4 });
  await host.sh(`${SERVES}; docker exec shop-web-1 test -e /state/first`);
});
