import { HealError } from "../../src/model/error.ts";
import type { LoopReport } from "../../src/model/report.ts";
import type { HostEvent, Instant, RunStep } from "./history.ts";
import type { DiskUser } from "./model/disk.ts";
import type { Wire, Write } from "./model/engine-client.ts";
import { machine } from "./model/machine.ts";
import type { Oracle } from "./oracle/oracle.ts";
import type { World } from "./world.ts";

/** Unwinds a dead run's stack. Whatever its `finally` blocks try throws this again, or never returns. */
export const KILLED = new Error("killed");
const LATENCY_MS = 2;

const never = () => new Promise<never>(() => undefined);
const unreachable = () => new HealError("engine-unreachable", "Cannot reach the engine.", "");

/** One run of heal, as the host sees it: every effect goes through here, and ends with its death. */
export class HealProcess {
  readonly pid = ++machine.lastPid;
  readonly beganMs: number;
  dead = false;
  report?: LoopReport;
  /** SIGTERM. */
  readonly stop = new AbortController();
  /** SIGHUP, which only the daemon takes. */
  reload = () => {};
  /** Keeps a daemon from being stopped when its time is up. */
  stayOn = () => {};
  private requests = 0;
  private writes = 0;
  private callsSinceWrite = 0;

  constructor(
    private readonly world: World,
    private readonly oracle: Oracle,
    readonly step: RunStep,
    private readonly happen: (step: HostEvent | RunStep) => void,
  ) {
    this.beganMs = world.clock.elapsedMs;
    machine.living.add(this.pid);
    world.runs.add(this);
    if (step.do === "daemon") this.stayOn = world.clock.after(step.forMs, () => this.stop.abort(), true);
  }

  end() {
    this.dead = true;
    machine.living.delete(this.pid);
    this.world.runs.delete(this);
  }

  kill() {
    this.world.note(`heal ${this.pid} is killed`);
    this.world.count("deaths");
    this.end();
  }

  readonly sleep = (ms: number, signal?: AbortSignal) =>
    this.dead ? never() : this.world.clock.sleep(ms, signal).then(() => (this.dead ? never() : undefined));

  /** A call to anything outside. */
  async call<T>(answer: () => T, ms = LATENCY_MS): Promise<T> {
    if (!this.survives()) return never();
    await this.sleep(ms);
    return answer();
  }

  /** Comes between a decision and the gate. */
  async atGate() {
    const { atGate } = this.step;
    if (++this.requests !== atGate?.request || this.world.isCalm) return;
    this.world.clock.after(1, () => this.happen(atGate.event), true);
    if (atGate.stallMs > 0) await this.sleep(atGate.stallMs);
  }

  readonly disk: DiskUser = {
    enter: () => {
      if (this.dead) throw KILLED;
      machine.currentPid = this.pid;
    },
    mayDie: () => {
      if (!this.survives()) throw KILLED;
    },
    committed: (records) => this.oracle.committed(this, records),
    audited: (records) => this.oracle.audited(this, records),
  };

  readonly wire: Wire = {
    read: (answer) =>
      this.call(() => {
        this.reach();
        return answer();
      }),
    write: (write, apply) => this.write(write, apply),
    looked: (boxes) => this.oracle.looked(this, boxes),
    isDead: () => this.dead,
    heard: (event) => this.oracle.heard(this, event),
    abandoned: () => this.dead && this.world.setting.dropsRestarts,
  };

  private async write<T>(write: Write, apply: () => T | Promise<T>): Promise<T> {
    const { world, oracle } = this;
    await this.call(() => this.reach());
    const lost = ++this.writes === this.step.loses?.write && !world.isCalm ? this.step.loses.what : undefined;
    this.callsSinceWrite = 0;
    world.note(`heal ${this.pid}: ${write.verb} ${write.target}${lost ? ` (the ${lost} is lost)` : ""}`);
    oracle.wrote(this, write, lost !== "request");
    const applied = (async () => (lost === "request" ? (undefined as T) : apply()))();
    applied.catch(() => undefined);
    if (!this.survives()) return never();
    if (!lost) await applied.finally(() => this.sleep(LATENCY_MS));
    if (!lost && world.engine.up) return applied;
    world.count("lost replies");
    oracle.lostReply(this, write);
    throw unreachable();
  }

  private reach() {
    if (!this.world.engine.up || this.world.out.socket > 0) throw unreachable();
  }

  /** Counts one instant, at which the history may have something happen. */
  private survives() {
    if (this.dead) return false;
    const { dies, meanwhile } = this.world.isCalm ? {} : this.step;
    const calls = this.callsSinceWrite++;
    // After a write the next one is seldom far, and the instants between them matter most.
    const isNow = (at?: Instant) => at?.write === this.writes && at.calls % (at.write ? 6 : 18) === calls;
    if (meanwhile && isNow(meanwhile.at)) this.world.clock.after(0, () => this.happen(meanwhile.event), true);
    if (isNow(dies)) this.kill();
    return !this.dead;
  }
}
