import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { App } from "../support/app.ts";
import type { Running } from "../support/process.ts";
import type { Stage } from "../support/stage.ts";
import type { Witness } from "./witness.ts";

type Faults = Record<string, () => Promise<unknown>>;

const awhile = (): Promise<void> => sleep(3000 + randomInt(12_000));

/** Sets up four services, and gives the faults that strike them. The groups strike side by side. */
export async function faultsOn(
  { engine, heal, receiver, app }: Stage,
  witness: Witness,
  launch: (...args: string[]) => Promise<unknown>,
  live: Set<Running>,
) {
  const [web, api, worker, vault] = await Promise.all(
    ["web", "api", "worker", "vault"].map((name) => app(name, { labels: { instance: name } })),
  );
  const [workerId, vaultId] = [(await worker.inspect()).Id, (await vault.inspect()).Id];
  witness.permitted.set(workerId, /\/start/).set(vaultId, /never/);
  await heal.adopt({
    defaults: { per_hour: 1000, soak: "3s", deploy_grace: "5s", attempts: 1 },
    limits: { per_hour: 5000 },
    services: {
      web: web.service({ allow: ["start", "restart", "rollback", "emergency"] }),
      api: api.service(),
      worker: worker.service({ allow: ["start"] }),
      vault: vault.service({ allow: [] }),
    },
  });

  // A fault may find its container in the middle of a repair, and miss.
  const docker = (...args: string[]): Promise<unknown> => engine.docker(...args).catch(() => undefined);
  const crash = ({ name }: App): Promise<unknown> => docker("exec", "--detach", name, "app", "crash");
  const breakFor = (each: App): Promise<void> =>
    each
      .break()
      .then(awhile)
      .then(() => each.mend());
  let release = 0;
  const deployCommand = (good: boolean): string[] => {
    const flags = `--name=web --label=instance=web --restart=always -v ${web.stateDir}:/state -p ${engine.address}:${web.port}:8080`;
    const run = `docker run -d ${flags} -e RELEASE=${++release} -e PORT=${good ? 8080 : 9} heal-app`;
    return ["sh", "-c", `export DOCKER_HOST=${engine.host}; docker rm -f web; ${run}`];
  };
  const deploy = (good: boolean): Promise<unknown> =>
    launch("deploy", "web", "--quiet", "--", ...deployCommand(good));

  const faults: Faults[] = [
    {
      "good deploys": () => deploy(true).then(awhile),
      "bad deploys": () => deploy(false).then(awhile),
      "crashes of web": () => crash(web),
    },
    {
      "crashes of api": () => crash(api),
      sicknesses: () => api.sicken(),
      "incurable faults": () => breakFor(api),
      "faults of a watched service": () => breakFor(vault),
    },
    {
      "crashes of worker": () => crash(worker).then(awhile),
      "operator's stops": async () => {
        await engine.docker("start", "worker");
        await witness.whileHeld(workerId, () => engine.docker("stop", "worker").then(awhile));
        await engine.docker("start", "worker");
      },
      "outages of the receiver": async () => {
        receiver.state = "down";
        await awhile();
        receiver.state = "up";
      },
    },
    { "kills of heal": async () => [...live][randomInt(live.size + 1)]?.child.kill("SIGKILL") },
  ];
  const mendAll = async (): Promise<void> => {
    await Promise.all([api, vault].map((each) => each.mend()));
    await Promise.all(["api", "worker"].map((name) => docker("start", name)));
    await deploy(true);
  };
  return { faults, mendAll };
}
