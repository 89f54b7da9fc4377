import { happen } from "./events.ts";
import { HealProcess, KILLED } from "./heal-process.ts";
import { runHeal } from "./heal-run.ts";
import { type History, type HostEvent, type Name, type RunStep, SERVICES } from "./history.ts";
import { serves } from "./model/box.ts";
import { processTable } from "./model/process-table.ts";
import { hasRelapsed, judgeEnding, lacksAllClear } from "./oracle/ending.ts";
import { Oracle } from "./oracle/oracle.ts";
import { RUN_LIMIT_MS, SOAK_MS, World } from "./world.ts";

const PASS = { do: "watch" } as RunStep;
/** Longer than any outage, and than a crash loop's window. */
const CALM_MS = 660_000;
const CALM_PASSES = 3;
/** Its start, its entry in the audit log and its end. */
const QUIET_PASS_LINES = 3;

let playing: Oracle | undefined;
process.on("unhandledRejection", (error) => {
  if (error !== KILLED) playing?.fail(2, `heal would have crashed: ${(error as Error).stack}`);
});

/** Plays one history. Gives the promises that it broke, and its trace. */
export async function play({ setting, steps }: History, count: (what: string) => void = () => undefined) {
  const world = new World(setting, count);
  const oracle = new Oracle(world);
  const { engine, clock } = world;
  playing = oracle;
  processTable.last = 0;
  processTable.living.clear();

  const onEvent = (event: HostEvent) => happen(world, oracle, event);
  const launch = (step: RunStep) => {
    const heal = new HealProcess(world, oracle, step, onEvent);
    world.note(`heal ${heal.pid} begins: ${JSON.stringify(step)}`);
    count("runs");
    void runHeal(world, oracle, heal);
  };
  const wait = async (ms: number, done?: () => boolean) => {
    await clock.advance(ms, done);
    oracle.afterStep();
  };
  const pass = () => {
    launch(PASS);
    return wait(2 * RUN_LIMIT_MS, () => world.runs.size === 0);
  };

  await wait(1000);
  // Every history begins with known-good releases stored.
  for (const service of SERVICES) engine.start(engine.create(world.release(service, "good")));
  await wait(SOAK_MS + 1000);
  await pass();

  for (const [step, waitMs] of steps) {
    if (["watch", "post-deploy", "heal deploy"].includes(step.do)) launch(step as RunStep);
    else onEvent(step as HostEvent);
    await wait(waitMs);
    if (oracle.broken.length > 0) return { broken: oracle.broken, trace: world.trace };
  }

  await wait(CALM_MS);
  // Half of the histories end with the clock still behind, and half after the hidden events are back.
  if (steps.length % 2 === 1) await wait(clock.jumped.backMs);
  onEvent({ do: "resume" });
  for (let passes = 0; passes < CALM_PASSES; passes++) {
    const noted = world.trace.length;
    await pass();
    if (
      SERVICES.every((name) => world.boxesOf(name).some(serves)) &&
      world.trace.length - noted <= QUIET_PASS_LINES
    )
      break;
    await wait(SOAK_MS);
  }
  // heal cannot tell how much time passed before its first look at a clock that was set back, and counts none.
  // An incident that has relapsed closes only after ten sound minutes.
  const mayBeLate = (name: Name) => clock.jumped.backMs > 0 || hasRelapsed(oracle, name);
  if (SERVICES.some((name) => mayBeLate(name) && lacksAllClear(oracle, name))) {
    await wait(CALM_MS);
    await pass();
  }
  if (oracle.broken.length === 0) judgeEnding(oracle);
  return { broken: oracle.broken, trace: world.trace };
}
