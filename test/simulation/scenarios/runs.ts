import { HealError } from "../../../src/model/error.ts";
import { exitCodeOf } from "../../../src/model/report.ts";
import { arrange } from "../../support/report.ts";
import type { HealProcess } from "../heal-process.ts";
import type { Write } from "../model/engine-client.ts";
import { HOUR, type Scenario } from "./scenario.ts";

/** Comes before each of a run's writes. A write is not sent once this has thrown or killed the run. */
type BeforeWrite = (write: Write, heal: HealProcess) => unknown;

export const WATCH = { do: "watch" };
export const DRY_RUN = { do: "watch", dryRun: true };
export const POST_DEPLOY = { do: "post-deploy", service: "web" };
export const DEPLOY = { do: "heal deploy", service: "web" };

export function start(host: Scenario, step: object, beforeWrite?: BeforeWrite) {
  host.do(step);
  const heal = [...host.world.runs].at(-1);
  const { write } = heal.wire;
  heal.wire.write = async (each, apply) => {
    await beforeWrite?.(each, heal);
    return write(each, apply);
  };
  return heal;
}

/** Waits for a run's end, and gives what the CLI would: its exit code and its report. */
export async function finish(host: Scenario, heal: HealProcess) {
  await host.wait(HOUR, () => heal.dead);
  return heal.report && { code: exitCodeOf(heal.report), ...arrange(heal.report) };
}

export async function run(host: Scenario, step: object = WATCH, beforeWrite?: BeforeWrite) {
  await host.wait(300);
  return finish(host, start(host, step, beforeWrite));
}

/** Lets `allowed` writes through and kills heal at the next, whose verb is given. */
export async function killAtWrite(host: Scenario, allowed: number, step: object = WATCH) {
  const verbs: string[] = [];
  await run(host, step, ({ verb }, heal) => verbs.push(verb) > allowed && heal.kill());
  return verbs[allowed];
}

/** Holds the first such write until `hook` is done. */
export function atFirst(verb: string, hook: () => unknown): BeforeWrite {
  let isDue = true;
  return (write) => {
    if (!isDue || write.verb !== verb) return;
    isDue = false;
    return hook();
  };
}

/** As a socket proxy does. */
export function forbid(...verbs: string[]): BeforeWrite {
  return ({ verb }) => {
    if (verbs.includes(verb)) throw new HealError("engine-forbidden", `heal may not ${verb}.`, "Allow it.");
  };
}

/** Each container of `web` as "NAME STATE". */
export const containers = ({ world }: Scenario) =>
  world.boxesOf("web").map(({ name, status }) => `${name} ${status}`);

export const texts = ({ world }: Scenario) => world.received.map(({ text }) => text);
