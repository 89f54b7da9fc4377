import { type History, type Name, SERVICES } from "./history.ts";
import { serves } from "./model/box.ts";
import { hasRelapsed, judgeEnding, lacksAllClear } from "./oracle/ending.ts";
import { Stage } from "./stage.ts";
import { RUN_LIMIT_MS, SOAK_MS } from "./world.ts";

/** Longer than any outage, and than a crash loop's window. */
const CALM_MS = 660_000;
const CALM_PASSES = 3;
/** Its start, its entry in the audit log and its end. */
const QUIET_PASS_LINES = 3;

/** Plays one history. Gives the promises that it broke, and its trace. */
export async function play({ setting, steps }: History, count?: (what: string) => void) {
  const stage = new Stage(setting, count);
  const { world, oracle } = stage;
  const result = { broken: oracle.broken, trace: world.trace };
  await stage.begin();
  for (const [step, waitMs] of steps) {
    stage.do(step);
    await stage.wait(waitMs);
    if (oracle.broken.length > 0) return result;
  }
  // Half of the histories end with the clock still behind, and half after the hidden events are back.
  await calmDown(stage, steps.length % 2 === 1);
  if (oracle.broken.length === 0) judgeEnding(oracle);
  return result;
}

/** Nothing more happens, and heal gets its chance to put things right. A daemon that runs has to do that alone. */
async function calmDown(stage: Stage, clockCatchesUp: boolean) {
  const { world, oracle } = stage;
  const { clock } = world;
  const pass = () => (world.daemon ? stage.wait(SOAK_MS) : stage.run({ do: "watch" }));
  world.daemon?.stayOn();
  await stage.wait(CALM_MS);
  if (clockCatchesUp && !world.daemon) await stage.wait(clock.jumped.backMs);
  world.isCalm = true;
  stage.do({ do: "resume" });
  stage.do({ do: "job ends" });
  stage.do({ do: "disk is cleared" });
  const { loops, troubles } = world.openStore().store.read();
  if (loops.smart || Object.keys(troubles).length > 0 || oracle.truth.findings.size > 0)
    await stage.run({ do: "smart" });

  for (let passes = 0; passes < CALM_PASSES; passes++) {
    const noted = world.trace.length;
    await pass();
    const isQuiet = world.trace.length - noted <= QUIET_PASS_LINES;
    if (isQuiet && SERVICES.every((name) => world.boxesOf(name).some(serves))) break;
    await stage.wait(SOAK_MS);
  }
  // Timers restart when the clock is set back. An incident that has relapsed closes only after ten sound minutes.
  const mayBeLate = (name: Name | null) => clock.jumped.backMs > 0 || hasRelapsed(oracle, name);
  if ([...SERVICES, null].some((name) => mayBeLate(name) && lacksAllClear(oracle, name))) {
    await stage.wait(CALM_MS);
    await pass();
  }
  if (!world.daemon) return;
  stage.do({ do: "terminate" });
  await stage.wait(RUN_LIMIT_MS, () => world.runs.size === 0);
  if (world.daemon) oracle.fail(2, "the daemon does not stop");
}
