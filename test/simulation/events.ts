import { applyPause, applyReset, applyResume } from "../../src/incident/operator.ts";
import type { State } from "../../src/model/state.ts";
import { composeUp } from "./compose.ts";
import type { HostEvent } from "./history.ts";
import type { Box } from "./model/box.ts";
import { ModelJob } from "./model/jobs.ts";
import { machine } from "./model/machine.ts";
import type { Oracle } from "./oracle/oracle.ts";
import type { World } from "./world.ts";

const PAUSE_MS = 600_000;

/** Or it has journalled, in a swap, that it will. */
function isHealStopping(world: World, { truth }: Oracle, box: Box) {
  const original = world.openStore().releaseStore.swap(box.name)?.slots[0]?.original;
  const journalled = original?.id === box.id && original.stopSent === true;
  return journalled || (box.stopping !== undefined && truth.stoppedByHeal.has(box));
}

/** What programs, people and the host do. What cannot happen just now does not. */
export function happen(world: World, oracle: Oracle, event: HostEvent) {
  const { engine, clock, out } = world;
  const { truth } = oracle;
  const box = engine.up && "service" in event && event.service ? world.front(event.service) : undefined;
  const command = (edit: (state: State) => void) => {
    if (!world.disk.full) world.openStore().store.change(({ state }) => edit(state));
    return !world.disk.full;
  };
  world.note(JSON.stringify(event));
  switch (event.do) {
    case "crash":
      if (box?.status !== "running") return;
      engine.exit(box, event.code);
      return world.count("crashes");
    case "sicken":
      if (box?.status === "running") engine.sicken(box, event.how);
      return;
    case "deploy":
      return void composeUp(world, event);
    case "stop":
      if (box) truth.stopped(box, isHealStopping(world, oracle, box), engine.stop(box));
      return;
    case "start":
      if (box?.status === "paused") engine.freeze(box, false);
      else if (box?.status === "exited") engine.start(box);
      return;
    case "freeze":
      if (box && !box.stopping) engine.freeze(box, true);
      return;
    case "remove":
      if (box) truth.removed(box);
      if (box) engine.stop(box, () => clock.after(1, () => box.status === "exited" && engine.remove(box)));
      return;
    case "pause": {
      const pause = { service: event.service, untilMs: clock.nowMs() + PAUSE_MS };
      if (command((state) => applyPause(state, pause, clock.nowMs()))) truth.paused(pause);
      return;
    }
    case "resume":
      if (command((state) => applyResume(state, undefined))) truth.pauses = [];
      return;
    case "reset":
      if (command((state) => applyReset(state, event.service))) truth.reset(event.service);
      return;
    case "outage": {
      const change = (by: number) => {
        out[event.of] += by;
        world.disk.full = out.disk > 0;
      };
      change(1);
      truth.disturbedUntilMs = Math.max(truth.disturbedUntilMs, clock.elapsedMs + event.forMs);
      if (event.of === "socket") engine.cutStreams();
      return void clock.after(event.forMs, () => change(-1));
    }
    case "reboot":
      if (!engine.up) return;
      if (event.how === "power loss") for (const run of [...world.runs]) run.kill();
      truth.engineGoesDown();
      engine.goDown(event.how);
      clock.after(event.forMs, () => oracle.booting(() => engine.boot()));
      return world.count("engine restarts");
    case "jump":
      engine.runHealthchecks();
      truth.beforeJump(event.ms);
      clock.jump(event.ms);
      return world.count(event.ms > 0 ? "jumps forth" : "jumps back");
    case "leak":
      if (box?.status === "running") box.leak ??= event.how;
      return;
    case "job":
      if (!world.disk.full) world.job ??= new ModelJob(world, event.endWhenStuck);
      return world.job?.setStuck(event.stuck);
    case "job ends":
      return world.job?.end(event.lost ? undefined : "succeeded");
    case "disk fills":
    case "disk is cleared":
      machine.diskIsFilling = event.do === "disk fills";
      return;
    case "reload":
      return world.daemon?.reload();
    case "terminate":
      for (const run of world.runs) run.stop.abort();
      return;
    // Only in written histories: a run that is taken for dead in the middle of an action cannot know it.
    case "leases expire":
      return world.leases.clear();
    case "forget events":
      return engine.forgetEvents();
    default:
      throw new Error(`The simulation has no such step: ${JSON.stringify(event)}`);
  }
}
