import { expect, test } from "vitest";
import { hostForFile } from "./host.ts";

const host = hostForFile();
// No base image can be pulled here, so the container borrows the host's programs.
const runHeal = (flags: string) =>
  host.sh(
    `docker run --detach --name heal --init --restart always --network host ${flags}` +
      " --volume /usr:/usr:ro --volume /lib:/lib:ro --volume /lib64:/lib64:ro --volume heal:/var/lib/heal" +
      " --env WEBHOOK_URL=http://127.0.0.1:9900/ app /usr/bin/node /usr/local/bin/heal daemon",
  );
const texts = async (atLeast: number) => (await host.messages(atLeast)).map(({ content }) => content);

async function crashAndBeHealed(): Promise<void> {
  await host.until("docker exec heal /usr/bin/node /usr/local/bin/heal status | grep 'web *heal'");
  await host.sh("docker exec --detach web app crash");
  expect(await texts(1)).toEqual([expect.stringContaining("web was healed")]);
}

test("in autoheal's place, heal reaches the engine through tcps:// and /certs", async () => {
  await host.installPackage("current");
  await host.sh(
    "sudo mkdir /certs; cd /certs; sudo openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 1" +
      " -subj /CN=shop -addext subjectAltName=IP:127.0.0.1 -keyout client-key.pem -out client-cert.pem;" +
      " sudo cp client-cert.pem ca.pem",
  );
  const tls = "--tlsverify --tlscacert /certs/ca.pem --tlscert /certs/ca.pem --tlskey /certs/client-key.pem";
  await host.write(
    "/etc/default/docker",
    `DOCKER_OPTS="--live-restore --host tcp://127.0.0.1:2376 ${tls}"\n`,
  );
  await host.sh("sudo systemctl restart docker; docker import /mnt/app.tar app");
  await host.sh("docker run --detach --name web --label autoheal=true app /bin/app serve");

  await runHeal("--env DOCKER_SOCK=tcps://127.0.0.1:2376 --volume /certs:/certs:ro");

  await crashAndBeHealed();
});

test("with live-restore, its container comes back once the engine has a new socket", async () => {
  await host.sh("docker stop heal; docker rm heal");
  await runHeal("--volume /run/docker.sock:/var/run/docker.sock");
  await host.until("docker logs heal 2>&1 | grep 'heal watches'");

  await host.sh("sudo systemctl restart docker.socket docker");

  expect(await texts(2)).toEqual([
    expect.stringContaining("old socket"),
    expect.stringContaining("answers again"),
  ]);
  await crashAndBeHealed();
});
