import { stringify } from "yaml";
import type { Host } from "./host.ts";

const URL = "http://127.0.0.1:8080/cgi-bin/health";
export const SERVES = `curl --fail --silent --max-time 2 ${URL}`;
export const BUILD_AND_DEPLOY =
  "heal deploy -- docker compose --project-directory /srv/shop up --detach --build";

/** The defaults, but for a short soak and a budget that lasts through a file of tests. */
export const SHOP_POLICY = {
  defaults: { soak: "2s", per_hour: 20 },
  services: {
    web: { compose: "shop/web", allow: ["start", "restart", "rollback"], http: [{ url: URL }] },
  },
};

const COMPOSE = {
  services: {
    web: {
      build: ".",
      image: "shop-web",
      ports: ["127.0.0.1:8080:8080"],
      healthcheck: { test: ["CMD", "/bin/app", "probe"], interval: "2s", retries: 2 },
    },
  },
};

/** Writes the source of the next release. A `doomed` one exits as it starts. */
export async function writeRelease(host: Host, name: string): Promise<void> {
  await host.write("/srv/shop/marker", "1\n");
  const lines = ["FROM scratch", "ADD app.tar /", `COPY marker /state/${name}`, 'CMD ["/bin/app", "serve"]'];
  await host.write("/srv/shop/Dockerfile", `${lines.join("\n")}\n`);
}

/** A Compose project with no restart policy, so that whatever starts it again is heal. */
export async function writeShop(host: Host): Promise<void> {
  await host.write("/srv/shop/compose.yml", stringify(COMPOSE));
  await writeRelease(host, "first");
  await host.sh("sudo cp /mnt/app.tar /srv/shop/");
}

export async function startShop(host: Host): Promise<void> {
  await writeShop(host);
  await host.sh("cd /srv/shop; docker compose up --detach --build --wait");
}

export async function useContainerdStore(host: Host): Promise<void> {
  await host.write(
    "/etc/docker/daemon.json",
    JSON.stringify({ features: { "containerd-snapshotter": true } }),
  );
  await host.sh("sudo systemctl restart docker");
}

export async function crashWeb(host: Host): Promise<void> {
  await host.sh("docker exec --detach shop-web-1 app crash");
}

/** Waits until heal has called web healthy and has a release to go back to. */
export function awaitKnownGood(host: Host): Promise<void> {
  return host.until(
    "sudo sh -c 'ls /var/lib/heal/releases/web/*/release.json' && sudo heal status | grep 'web.*healthy'",
  );
}
