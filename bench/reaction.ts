import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { median } from "../src/trends/detectors/statistics.ts";
import type { App } from "../test/support/app.ts";
import { startDaemon } from "../test/support/daemon.ts";
import { onStage, type Stage } from "../test/support/stage.ts";
import { waitFor } from "../test/support/wait.ts";
import { type Figure, figure } from "./figure.ts";
import { type Healer, monit, shellLoop } from "./peers.ts";

const daemon: Healer = ({ heal }, containers) => {
  const services = Object.fromEntries(
    containers.map((name) => [name, { container: name, allow: ["restart"], per_hour: 100 }]),
  );
  heal.policyText(JSON.stringify({ version: 1, services }));
  return startDaemon(heal);
};

interface Seen {
  action: string;
  name: string;
  atMs: number;
}

/** The engine's events as they come, on the engine's own clock. */
async function follow({ engine }: Stage): Promise<Seen[]> {
  const seen: Seen[] = [];
  const input = await engine.api.getEvents({ filters: { event: ["health_status", "kill"] } });
  createInterface({ input })
    .on("line", (line) => {
      const { Action, Actor, timeNano } = JSON.parse(line);
      seen.push({ action: Action, name: Actor.Attributes.name, atMs: timeNano / 1e6 });
    })
    .on("error", () => undefined);
  return seen;
}

const sicken = (app: App): void => writeFileSync(join(app.stateDir, "sick"), "");

function reactionMs(healer: Healer, trials: number): Promise<number> {
  return onStage(async (stage) => {
    const web = await stage.app("web", { healthcheck: true });
    const seen = await follow(stage);
    const { child } = await healer(stage, ["web"]);
    const delays: number[] = [];
    for (let trial = 0; trial < trials; trial++) {
      // The faults are spread over a poller's cycle.
      await sleep(healer === daemon ? 500 : 5000 + (5000 * trial) / trials);
      seen.length = 0;
      sicken(web);
      await waitFor("the cure", () => seen.some(({ action }) => action === "health_status: healthy"));
      const at = (wanted: string): number => seen.find(({ action }) => action === wanted)?.atMs ?? Number.NaN;
      delays.push(at("kill") - at("health_status: unhealthy"));
    }
    child.kill("SIGKILL");
    return median(delays);
  });
}

export async function benchReaction(): Promise<Figure[]> {
  const heal = await reactionMs(daemon, 15);
  const [loop, peer] = await Promise.all([reactionMs(shellLoop, 5), reactionMs(monit, 5)]);
  return [
    figure("daemon: `unhealthy` to first signal, median of 15", heal, "ms", 50),
    figure("5 s shell loop, median of 5", loop, "ms"),
    figure("Monit, median of 5", peer, "ms"),
  ];
}

function crowdSeconds(healer: Healer): Promise<number> {
  return onStage(async (stage) => {
    const flags = ["--stop-timeout=2", "--health-interval=2s"];
    const apps: App[] = [];
    while (apps.length < 20)
      apps.push(
        await stage.app(`web${apps.length}`, {
          flags: ["--health-cmd=app health", "--health-retries=1", ...flags],
          stopDelaySeconds: 60,
        }),
      );
    await Promise.all(apps.map((app) => app.becomes("healthy")));
    const seen = await follow(stage);
    const { child } = await healer(
      stage,
      apps.map(({ name }) => name),
    );
    apps.forEach(sicken);
    const cured = (): Seen[] => seen.filter(({ action }) => action === "health_status: healthy");
    await waitFor(
      "all to be cured",
      () => new Set(cured().map(({ name }) => name)).size === apps.length,
      300_000,
    );
    child.kill("SIGKILL");
    return ((cured().at(-1)?.atMs ?? 0) - (seen[0]?.atMs ?? 0)) / 1000;
  });
}

export async function benchCrowd(): Promise<Figure[]> {
  const [heal, loop, peer] = [
    await crowdSeconds(daemon),
    await crowdSeconds(shellLoop),
    await crowdSeconds(monit),
  ];
  return [
    figure("20 sick at once, first `unhealthy` to last `healthy`: heal", heal, "s"),
    figure("5 s shell loop", loop, "s"),
    figure("Monit", peer, "s"),
    figure("heal's share of the loop's time", heal / loop, "", 0.333),
  ];
}
