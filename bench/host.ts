import { cpSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { AuditLog } from "../src/store/audit.ts";
import { StateDirectory } from "../src/store/directory.ts";
import type { App } from "../test/support/app.ts";
import type { Heal } from "../test/support/heal.ts";
import { onStage, type Stage } from "../test/support/stage.ts";
import { waitFor } from "../test/support/wait.ts";
import { type Figure, figure } from "./figure.ts";
import { BARE_NODE, pass, race } from "./timing.ts";

const TICKS_PER_SECOND = 100;
const MINUTES_PER_YEAR = 525_600;

/** Passes and an idle daemon, on one host that grows from 10 containers to 100. */
export function benchHost(): Promise<Figure[]> {
  return onStage(async (stage) => {
    const { heal } = stage;
    const apps: App[] = [];
    const figures: Figure[] = [];
    for (const [count, times, megabytes] of [
      [10, 11, 90],
      [100, 20, 100],
    ] as const) {
      while (apps.length < count) apps.push(await stage.app(`web${apps.length}`));
      // A static page, so that the figure is heal's work and not that of a hundred CGI shells.
      const services = apps.map((app) => [
        app.name,
        app.service({ http: [{ url: new URL("/", app.url).href }] }),
      ]);
      heal.policy({ services: Object.fromEntries(services) });
      const [bare, cost] = await race([BARE_NODE, pass(heal)]);
      figures.push(
        figure(`one pass, ${count} services with HTTP checks`, cost.ms, "ms"),
        figure(`  against \`node -e 0\` (${Math.round(bare.ms)} ms)`, cost.ms / bare.ms, "times", times),
        figure("  peak memory", cost.megabytes, "MB", megabytes),
      );
      if (count === 10) figures.push(await withHistory(heal));
    }
    const [smart] = await race([{ argv: ["heal", "smart", "--quiet"], heal }], 3);
    figures.push(figure("one slow pass, 100 containers", smart.ms / 1000, "s", 5));
    await waitUntilSteady(stage);
    const checking = await startDaemon(heal);
    figures.push(
      figure(
        "daemon, 100 services with an HTTP check each",
        await checking.cpuInAMinute(),
        "CPU s a minute",
        1,
      ),
    );
    await checking.stop();
    heal.policy({ services: Object.fromEntries(apps.map((app) => [app.name, app.service({ http: [] })])) });
    return [...figures, ...(await idleDaemon(stage, apps))];
  });
}

async function withHistory(heal: Heal): Promise<Figure> {
  const old = `${heal.stateDir}-old`;
  cpSync(heal.stateDir, old, { recursive: true });
  const log = new AuditLog(new StateDirectory(old));
  const run = {
    kind: "run",
    loop: "watch",
    outcome: "goal-met",
    text: "goal-met. Done: checked 10 services. Next: nothing.",
  } as const;
  for (let minute = 0; minute < MINUTES_PER_YEAR; minute += 1440)
    log.append(Array(1440).fill(run), Date.now() - (MINUTES_PER_YEAR - minute) * 60_000);
  const [fresh, aged] = await race([pass(heal), pass(heal, { HEAL_STATE_DIR: old })], 25);
  return figure("a pass after a year of passes, against one after none", aged.ms / fresh.ms, "times", 1.1);
}

/** A container in its first two minutes is inspected at every pass, and a host of such is not idle. */
function waitUntilSteady({ engine }: Stage): Promise<boolean> {
  return waitFor(
    "every container to be two minutes old",
    async () => (await engine.api.listContainers()).every(({ Status }) => /^Up \d+ minutes/.test(Status)),
    150_000,
  );
}

interface MeasuredDaemon {
  cpuInAMinute(): Promise<number>;
  megabytes(): number;
  stop(): Promise<unknown>;
}

/** Resolves once the work of its start is over. */
async function startDaemon(heal: Heal): Promise<MeasuredDaemon> {
  const { child, finished } = heal.start("daemon");
  const read = (file: string): string => readFileSync(`/proc/${child.pid}/${file}`, "utf8");
  const cpuSeconds = (): number =>
    read("stat")
      .split(" ")
      .slice(13, 17)
      .reduce((sum, ticks) => sum + Number(ticks), 0) / TICKS_PER_SECOND;
  await sleep(15_000);
  return {
    async cpuInAMinute() {
      const before = cpuSeconds();
      await sleep(60_000);
      return cpuSeconds() - before;
    },
    megabytes: () => Number(/VmRSS:\s*(\d+)/.exec(read("status"))?.[1]) / 1024,
    stop() {
      child.kill();
      return finished;
    },
  };
}

async function idleDaemon({ heal, engine }: Stage, apps: App[]): Promise<Figure[]> {
  const daemon = await startDaemon(heal);
  const cpu = await daemon.cpuInAMinute();
  const idle = daemon.megabytes();
  // A signal that the app ignores, and that the daemon must look into.
  for (let count = 0; count < 10_000; count++)
    await engine.api.getContainer(apps[count % apps.length].name).kill({ signal: "SIGWINCH" });
  await sleep(20_000);
  const flooded = daemon.megabytes();
  return [
    figure("idle daemon, 100 containers: CPU", cpu, "s a minute", 0.2),
    figure("  memory", idle, "MB", 80),
    figure("  memory after 10,000 events", flooded, "MB"),
    figure("  against before them", flooded / idle, "times", 1.1),
  ];
}
