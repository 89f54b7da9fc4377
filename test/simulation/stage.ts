import { happen } from "./events.ts";
import { HealProcess, KILLED } from "./heal-process.ts";
import { runHeal } from "./heal-run.ts";
import { type HostEvent, RUNS, type RunStep, SERVICES, type Setting } from "./history.ts";
import { Oracle } from "./oracle/oracle.ts";
import { RUN_LIMIT_MS, SOAK_MS, World } from "./world.ts";

let playing: Oracle | undefined;
process.on("unhandledRejection", (error) => {
  if (error !== KILLED) playing?.fail(2, `heal would have crashed: ${(error as Error).stack}`);
});

/** A simulated host with its judge, on which steps are played one by one. Only one is in use at a time. */
export class Stage {
  readonly world: World;
  readonly oracle: Oracle;

  constructor(setting: Setting, count: (what: string) => void = () => undefined) {
    this.world = new World(setting, count);
    this.oracle = new Oracle(this.world);
    playing = this.oracle;
  }

  /** Starts the services, and has heal store their known-good releases. */
  async begin() {
    const { world } = this;
    await this.wait(1000);
    for (const service of SERVICES) world.engine.start(world.engine.create(world.release(service, "good")));
    if (world.setting.dbOwner === "heal") world.ownIds.push(world.engine.get("db").id);
    await this.wait(SOAK_MS + 1000);
    await this.run({ do: "watch" });
  }

  /** A run goes on beside later steps. */
  readonly do = (step: RunStep | HostEvent) => {
    const { world, oracle } = this;
    if (!RUNS.includes(step.do)) return happen(world, oracle, step as HostEvent);
    if (step.do === "daemon" && world.daemon) return;
    const heal = new HealProcess(world, oracle, step as RunStep, this.do);
    world.note(`heal ${heal.pid} begins: ${JSON.stringify(step)}`);
    world.count("runs");
    if (world.runs.size > 1) world.count(world.daemon ? "runs beside the daemon" : "runs beside another");
    void runHeal(world, oracle, heal);
  };

  /** Does a step, and waits until every run but the daemon has ended. */
  async run(step: object) {
    const { world } = this;
    this.do(step as RunStep);
    await this.wait(2 * RUN_LIMIT_MS, () => world.runs.size === (world.daemon ? 1 : 0));
  }

  async wait(ms: number, done?: () => boolean) {
    await this.world.clock.advance(ms, done);
    this.oracle.afterStep();
  }
}
