import { expect, test } from "vitest";
import { hostForFile } from "./host.ts";
import { awaitKnownGood, SERVES, SHOP_POLICY, writeRelease, writeShop } from "./shop.ts";

const host = hostForFile();
const ENGINE = "DOCKER_HOST=unix:///run/podman/podman.sock";
const BUILD = "sudo podman build --quiet --tag docker.io/library/shop-web /srv/shop";
const UP = "docker compose --project-directory /srv/shop up --detach --no-build";
const states = async () => {
  const { services } = JSON.parse((await host.run(`sudo ${ENGINE} heal --json`)).stdout);
  return Object.fromEntries(services.map(({ name, state }) => [name, state]));
};

test("a pass starts what ended by itself, and leaves what a person stopped", async () => {
  await host.sh(
    "sudo systemctl disable --now docker.socket docker containerd; sudo systemctl enable --now podman.socket",
  );
  // These hosts may have no pids controller.
  await host.write("/etc/containers/containers.conf", "[containers]\npids_limit=0\n");
  await host.installPackage("current");
  await host.sh("sudo podman import /mnt/app.tar app");
  const endings = {
    crashed: "podman exec --detach crashed app crash",
    ended: "podman exec --detach ended app crash 0",
    shot: "kill -KILL $(sudo podman inspect --format '{{.State.Pid}}' shot)",
    stopped: "podman stop stopped",
    killed: "podman kill killed",
    "api-stopped": `${ENGINE} docker stop api-stopped`,
    "api-killed": `${ENGINE} docker kill api-killed`,
  };
  for (const name of Object.keys(endings))
    await host.sh(
      `sudo podman run --detach --name ${name} --network none --label heal=true app /bin/app serve`,
    );
  await states();

  for (const [name, command] of Object.entries(endings)) {
    await host.sh(`sudo ${command}; sudo podman wait ${name}`);
    expect((await states())[name], name).toBe(/stopped|killed/.test(name) ? "held" : "healed");
  }
  await host.sh("sudo podman rm --all --force --time 0; sudo rm -r /var/lib/heal");
});

test("a stop that heal did not see is not undone after a reboot, though Podman has forgotten it", async () => {
  await host.sh("sudo podman run --detach --name old --network none --label heal=true app /bin/app serve");
  await host.until("sudo podman exec old test -e /state/history");
  await host.sh("sudo podman stop old");
  await host.end("power-off");
  await host.boot();

  expect(await states()).toEqual({ old: "failing" });

  expect(await host.sh("sudo podman inspect --format '{{.State.Status}}' old")).toBe("exited");
  await host.sh("sudo podman rm old; sudo rm -r /var/lib/heal");
});

test("the installed daemon restarts an unhealthy container on its event, and lets it stop in good order", async () => {
  await writeShop(host);
  await host.sh(`${BUILD}; sudo ${ENGINE} ${UP}`);
  const { http: _, ...web } = SHOP_POLICY.services.web;
  await host.writePolicy({
    ...SHOP_POLICY,
    defaults: { ...SHOP_POLICY.defaults, every: "1h" },
    services: { web },
  });
  // With no timed look, only the engine's events can wake it.
  await host.installHeal("systemd --daemon", ENGINE);
  await host.sh("sudo sed -i 's/heal daemon /&--interval 1h /' /etc/systemd/system/heal-daemon.service");
  await host.until(`sudo ${ENGINE} heal && sudo sh -c 'ls /var/lib/heal/releases/web/*/release.json'`);
  await host.sh("sudo systemctl daemon-reload; sudo systemctl restart heal-daemon");

  await host.sh("sudo podman exec shop-web-1 app sicken");

  expect(await host.events(1)).toEqual(["healed web"]);
  expect(await host.sh("sudo podman exec shop-web-1 cat /state/history")).toBe(
    "start\nstopping\nstopped\nstart",
  );
  await host.writePolicy(SHOP_POLICY);
  await host.installHeal("systemd --daemon", ENGINE);
  await awaitKnownGood(host);
});

test("a bad deploy is rolled back, and a good one takes over", async () => {
  const deploy = () => host.run(`sudo ${ENGINE} heal deploy -- sh -c '${BUILD} && ${UP} --force-recreate'`);
  await writeRelease(host, "doomed");

  expect(await deploy()).toMatchObject({ code: 4 });
  await host.sh(`${SERVES}; sudo podman exec shop-web-1 test -e /state/first`);

  await writeRelease(host, "second");
  expect(await deploy()).toMatchObject({ code: 0 });
  await host.sh(`${SERVES}; sudo podman exec shop-web-1 test -e /state/second`);
  expect(await host.events(2)).toEqual(["escalated web", "resolved web"]);
});

test("a container that `podman run` made is rolled back with its restart policy", async () => {
  const run =
    "podman run --detach --replace --name site --restart on-failure:2 -p 127.0.0.1:8081:8080 -v data:/data shop-web";
  const site = { container: "site", allow: ["rollback"], http: [{ url: "http://127.0.0.1:8081/" }] };
  await host.writePolicy({ ...SHOP_POLICY, services: { ...SHOP_POLICY.services, site } });
  await host.sh(`sudo ${run}; sudo podman exec site touch /data/kept; sudo systemctl restart heal-daemon`);
  await host.until("sudo sh -c 'ls /var/lib/heal/releases/site/*/release.json'");
  await writeRelease(host, "doomed");

  expect(await host.run(`sudo ${ENGINE} heal deploy site -- sh -c '${BUILD} && ${run}'`)).toMatchObject({
    code: 4,
  });

  await host.sh("curl --fail 127.0.0.1:8081; sudo podman exec site test -e /data/kept");
  expect(await host.sh("sudo podman inspect --format '{{json .HostConfig.RestartPolicy}}' site")).toMatch(
    /on-failure.*2/,
  );
  expect(await host.events(1)).toEqual(["escalated site"]);
  await host.writePolicy(SHOP_POLICY);
  await host.sh("sudo systemctl restart heal-daemon");
  await host.messages(1);
});

test.each(["power-off", "cut-power"] as const)("after a %s and a boot, the shop is back", async (how) => {
  await host.end(how);
  await host.boot();

  expect(await host.events(1)).toEqual(["healed web"]);
  await host.sh(SERVES);
});
