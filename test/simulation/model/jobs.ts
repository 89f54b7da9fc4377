import { finishJob, pulseFile, saveJob } from "../../../src/jobs/registry.ts";
import type { Job } from "../../../src/model/job.ts";
import { seal } from "../../../src/store/sealed.ts";
import type { World } from "../world.ts";
import { machine } from "./machine.ts";

const STALL_MS = 15_000;
const LIMIT_MS = 7_200_000;

/** A job under `heal job run`, as its wrapper shows it to the slow pass. */
export class ModelJob {
  readonly job: Job;
  private stuckAtMs?: number;
  /** At heal's latest look. */
  private wasStuck = false;

  constructor(
    private readonly world: World,
    endWhenStuck: boolean,
  ) {
    const [wrapper, leader] = [++machine.lastPid, ++machine.lastPid].map((pid) => {
      machine.living.add(pid);
      return { pid, startTicks: 0, bootId: "model", pidNamespace: "model" };
    });
    const { clock } = world;
    this.job = {
      ...{ id: `job-${leader.pid}`, name: "backup", command: "backup", by: "cron", wrapper, leader },
      ...{ startedAtMs: clock.nowMs(), startedUpMs: clock.elapsedMs },
      ...{ limitMs: LIMIT_MS, stallMs: STALL_MS, endWhenStuck },
    };
    saveJob(world.openStore().directory, this.job);
    world.count("jobs");
  }

  get mayBeEnded() {
    const { endWhenStuck, startedUpMs } = this.job;
    return (endWhenStuck && this.wasStuck) || this.world.clock.elapsedMs - startedUpMs >= LIMIT_MS;
  }

  setStuck(isStuck: boolean) {
    this.stuckAtMs = isStuck ? (this.stuckAtMs ?? this.world.clock.elapsedMs) : undefined;
  }

  /** Written only when heal is about to read, which spares a timer. */
  writePulse() {
    const { clock, disk } = this.world;
    const atUpMs = clock.elapsedMs;
    const pulse = { id: this.job.id, atUpMs, movedUpMs: this.stuckAtMs ?? atUpMs, excerpt: "" };
    this.wasStuck = atUpMs - pulse.movedUpMs >= STALL_MS;
    disk.files.set(pulseFile(this.job.name), seal("pulse", pulse));
  }

  /** Without an outcome its wrapper dies too, and writes nothing down. */
  end(outcome?: "succeeded") {
    const { world, job } = this;
    for (const each of [job.wrapper, job.leader]) machine.living.delete(each.pid);
    world.job = undefined;
    if (outcome && !world.disk.full)
      finishJob(world.openStore().directory, job, { outcome, endedAtMs: world.clock.nowMs() });
  }
}
