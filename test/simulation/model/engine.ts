import type { EngineEvent } from "../../../src/model/container.ts";
import { HealError } from "../../../src/model/error.ts";
import { type Blueprint, type Box, isUp, PROBE_EVERY_MS, type Program, serves } from "./box.ts";
import type { VirtualClock } from "./clock.ts";
import { CAPACITY, EventLog } from "./event-log.ts";

const CRASH_AFTER_MS = 300;

const refusal = (problem: string) => new HealError("engine-refused", problem, "");

/** Docker, as far as heal can tell. test/engine/contract.test.ts holds it to the real one. */
export class ModelEngine {
  boxes: Box[] = [];
  readonly programs = new Map<string, Program>();
  readonly tags = new Map<string, string>();
  readonly log = new EventLog();
  readonly listeners = new Set<(event: EngineEvent | "cut") => void>();
  up = true;
  /** Why it starts no container, as with a share that is not mounted. */
  startError?: string;
  startedAtMs: number;
  /** Tells of each start and exit. */
  onChange: (box: Box) => void = () => undefined;
  private made = 0;

  constructor(private readonly clock: VirtualClock) {
    this.startedAtMs = clock.nowMs();
  }

  get(idOrName: string) {
    const box = this.boxes.find(({ id, name }) => id === idOrName || name === idOrName);
    if (!box) throw refusal(`no such container: ${idOrName}`);
    return box;
  }

  create(blueprint: Blueprint) {
    this.requireFree(blueprint.name);
    const id = (++this.made).toString(16).padStart(12, "0");
    const counters = { exitCode: 0, restartCount: 0, starts: 0, backOffMs: 0, nextProbeMs: 0 };
    const createdAtMs = this.clock.nowMs();
    const box: Box = {
      ...blueprint,
      ...counters,
      id,
      createdAtMs,
      status: "created",
      manuallyStopped: false,
    };
    this.programs.set(box.program.imageId, box.program);
    this.boxes.push(box);
    this.emit(box, "create");
    return box;
  }

  start(box: Box) {
    if (box.status === "paused") throw refusal("cannot start a paused container");
    if (isUp(box) || !this.boxes.includes(box)) return;
    box.startError = this.startError;
    if (box.startError) throw refusal(box.startError);
    Object.assign(box, { restartCount: 0, backOffMs: 0 });
    this.launch(box);
  }

  /** Stops a container, and calls `then` once it is down. Returns the stop's event, if the container was up. */
  stop(box: Box, then: () => void = () => undefined) {
    if (!isUp(box)) return void then();
    box.manuallyStopped = true;
    if (box.status === "restarting") {
      box.cancel?.();
      box.status = "exited";
      const event = this.emit(box, "stop");
      then();
      return event;
    }
    const event = this.emit(box, "kill", 15);
    if (!box.stopping) {
      box.cancel?.();
      box.cancel = this.clock.after(
        box.program.stopDelayMs,
        () => this.exit(box, box.program.stopExitCode),
        true,
      );
    }
    box.stopping = [...(box.stopping ?? []), then];
    return event;
  }

  /** Its process ends, for whatever reason. */
  exit(box: Box, exitCode: number) {
    this.emit(box, "die");
    const { stopping, restartPolicy, startedAtMs = 0 } = box;
    box.cancel?.();
    Object.assign(box, { status: "exited", exitCode, finishedAtMs: this.clock.nowMs(), stopping: undefined });
    if (box.health) box.health.status = "unhealthy";
    const retries = exitCode !== 0 && box.restartCount < restartPolicy.maxRetries;
    if (
      !box.manuallyStopped &&
      (restartPolicy.name === "on-failure" ? retries : restartPolicy.name !== "no")
    ) {
      const wasStable = this.clock.nowMs() - startedAtMs >= 10_000;
      box.backOffMs = wasStable ? 100 : Math.min(2 * box.backOffMs || 100, 60_000);
      box.status = "restarting";
      box.restartCount++;
      box.cancel = this.clock.after(box.backOffMs, () => this.launch(box));
    }
    this.onChange(box);
    if (stopping) this.emit(box, "stop");
    for (const then of stopping ?? []) then();
  }

  freeze(box: Box, frozen: boolean) {
    if (box.status !== (frozen ? "running" : "paused")) return;
    this.emit(box, frozen ? "pause" : "unpause");
    box.status = frozen ? "paused" : "running";
    box.nextProbeMs = this.clock.elapsedMs + PROBE_EVERY_MS;
    if (box.health) box.health.status = "unhealthy";
  }

  sicken(box: Box, sickness: Box["sickness"]) {
    this.runHealthchecks();
    if (box.sickness !== "incurable") box.sickness = sickness;
  }

  rename(box: Box, name: string) {
    this.requireFree(name);
    box.name = name;
    this.emit(box, "rename");
  }

  setRestartPolicy(box: Box, restartPolicy: Box["restartPolicy"]) {
    box.restartPolicy = restartPolicy;
    this.emit(box, "update");
  }

  remove(box: Box) {
    if (isUp(box)) throw refusal("cannot remove a running container");
    this.boxes = this.boxes.filter((each) => each !== box);
    this.emit(box, "destroy");
  }

  /** What a busy host does to the log. */
  forgetEvents() {
    this.runHealthchecks();
    for (let count = 0; count < CAPACITY; count++) this.log.add(this.clock.nowMs());
  }

  goDown(how: "shutdown" | "power loss") {
    this.runHealthchecks();
    this.up = false;
    this.cutStreams();
    for (const box of this.boxes.filter(isUp)) {
      const { stopping = [] } = box;
      box.cancel?.();
      if (box.status !== "restarting") {
        const lost = how === "power loss";
        box.exitCode = lost ? 255 : box.program.stopExitCode;
        box.finishedAtMs = lost ? undefined : this.clock.nowMs();
      }
      Object.assign(box, { status: "exited", stopping: undefined });
      if (box.health) box.health.status = "unhealthy";
      this.onChange(box);
      for (const then of stopping) then();
    }
  }

  cutStreams() {
    for (const listener of this.listeners) listener("cut");
    this.listeners.clear();
  }

  boot() {
    this.up = true;
    this.startedAtMs = this.clock.nowMs();
    this.log.clear();
    for (const box of this.boxes.filter(({ starts }) => starts > 0)) {
      box.finishedAtMs ??= this.startedAtMs;
      const { name, maxRetries } = box.restartPolicy;
      const retries = name === "on-failure" && box.exitCode !== 0 && box.restartCount < maxRetries;
      if (name === "always" || (!box.manuallyStopped && (name === "unless-stopped" || retries)))
        this.start(box);
    }
  }

  /** Catches up on them, since a timer for each would be most of a history's cost. */
  runHealthchecks() {
    const { elapsedMs } = this.clock;
    const runs: number[] = [];
    for (const box of this.boxes) {
      const { health } = box;
      if (!health || box.status !== "running" || box.nextProbeMs > elapsedMs) continue;
      const due = Math.floor((elapsedMs - box.nextProbeMs) / PROBE_EVERY_MS) + 1;
      box.nextProbeMs += due * PROBE_EVERY_MS;
      const timeOf = (back: number) =>
        this.clock.nowMs() + box.nextProbeMs - elapsedMs - back * PROBE_EVERY_MS;
      const passed = serves(box) && !box.program.failsHealthcheck;
      const status = passed ? "healthy" : "unhealthy";
      if (status !== health.status) this.record(box, `health_status: ${status}`, timeOf(due));
      health.status = status;
      for (let back = Math.min(due, Math.ceil(CAPACITY / 3)); back > 0; back--) {
        runs.push(timeOf(back));
        if (back <= 5)
          health.probes = [...health.probes.slice(-4), { startedAtMs: timeOf(back), passed, output: "" }];
      }
    }
    for (const atMs of runs.sort((a, b) => a - b)) for (let count = 0; count < 3; count++) this.log.add(atMs);
  }

  private launch(box: Box) {
    this.emit(box, "start");
    Object.assign(box, {
      status: "running",
      exitCode: 0,
      startedAtMs: this.clock.nowMs(),
      manuallyStopped: false,
    });
    box.starts++;
    box.nextProbeMs = this.clock.elapsedMs + PROBE_EVERY_MS;
    if (box.sickness === "curable") box.sickness = undefined;
    if (box.leak === "curable") box.leak = undefined;
    this.warmUp(box);
    if (box.program.healthcheck) box.health = { status: "starting", probes: box.health?.probes ?? [] };
    if (box.program.quality === "crashing")
      box.cancel = this.clock.after(CRASH_AFTER_MS, () => this.exit(box, 1));
    this.onChange(box);
  }

  private warmUp(box: Box) {
    const { starts, program } = box;
    if (!program.warmUp) return;
    box.isWarmingUp = true;
    this.clock.after(program.warmUp.ms, () => {
      this.runHealthchecks();
      if (box.starts === starts) box.isWarmingUp = false;
    });
  }

  private emit(box: Box, action: string, signal?: number) {
    this.runHealthchecks();
    return this.record(box, action, this.clock.nowMs(), signal);
  }

  private record({ id, name, labels }: Box, action: string, atMs: number, signal?: number) {
    const event = { action, containerId: id, name, labels, atMs, signal };
    this.log.add(event);
    for (const listener of this.listeners) listener(event);
    return event;
  }

  private requireFree(name: string) {
    if (this.boxes.some((box) => box.name === name)) throw refusal(`the name ${name} is taken`);
  }
}
