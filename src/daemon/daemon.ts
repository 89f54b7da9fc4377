import { isEngineTrouble, messageOf } from "../model/error.ts";
import type { LoopName, LoopReport } from "../model/report.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import { pingHeartbeat } from "../reconcile/heartbeat.ts";
import type { Host, Run } from "../reconcile/host.ts";
import type { LoopResult } from "../reconcile/run.ts";
import { type LoopBody, runWithin } from "../reconcile/run.ts";
import { dueSlowLoop } from "./schedule.ts";
import { SharedLock } from "./shared-lock.ts";
import { Watcher } from "./watcher.ts";

export interface DaemonSetting {
  intervalMs: number;
  smartIntervalMs: number;
  stop: AbortSignal;
  /** Tells a person of an error that a run could not record itself. */
  onFailure(loop: LoopName, error: unknown): Promise<void>;
  /** Called whenever the scheduler has had a turn, which shows that it is not stuck. */
  onTurn(): void;
}

/** How often the scheduler wakes when there is nothing to do, and when it waits for the lock or the engine. */
const IDLE_MS = 5 * SECOND;
const RETRY_MS = 250;
/** An engine that is back within this time was only restarted, and wakes nobody. */
const ENGINE_PATIENCE_MS = 10 * SECOND;
/** A connection can die without a sign, so none is trusted for longer than this. */
const STREAM_LIFE_MS = 10 * MINUTE;

/** All loops in one process, woken by the engine's events and by the clock. */
export class Daemon {
  private readonly watcher = new Watcher(() => this.wake());
  private readonly lock: SharedLock;
  private readonly running = new Set<Promise<unknown>>();
  private alarm = new AbortController();
  /** Aborted when the policy is replaced, so that no further action rests on the old one. */
  private policyAge = new AbortController();
  private wholePassMs = 0;
  private slowLoopMs = 0;
  private engineLostMs?: number;

  constructor(
    private host: Host,
    private readonly setting: DaemonSetting,
  ) {
    this.lock = new SharedLock(() => this.host, setting.stop);
    setting.stop.addEventListener("abort", () => this.wake());
  }

  /** Resolves once heal has been asked to stop, and the actions in hand are finished or journalled. */
  async run(): Promise<void> {
    const listening = this.listen();
    while (!this.setting.stop.aborted) {
      this.alarm = new AbortController();
      const waitMs = await this.turn().catch(async (error) => {
        await this.setting.onFailure("watch", error);
        return IDLE_MS;
      });
      this.setting.onTurn();
      if (waitMs > 0)
        await this.host.clock.sleep(
          Math.min(waitMs, IDLE_MS, this.setting.smartIntervalMs),
          this.alarm.signal,
        );
    }
    await Promise.all([listening, ...this.running]);
    await this.host.notifier.deliver();
  }

  reload(host: Host): void {
    this.host = host;
    this.policyAge.abort();
    this.policyAge = new AbortController();
    this.passSoon();
  }

  /** Starts whatever is due, and gives the time until the next thing is. */
  private async turn(): Promise<number> {
    const { clock, notifier } = this.host;
    const { agenda, busy } = this.watcher;
    const nowMs = clock.nowMs();
    // A clock that is set back must not put the next pass off.
    this.wholePassMs = Math.min(this.wholePassMs, nowMs + this.setting.intervalMs);
    const dueMs = Math.min(this.wholePassMs, agenda.nextDueMs(busy));
    if (dueMs > nowMs) {
      void notifier.deliverDue();
      await this.startSlowLoop(nowMs);
      return dueMs - nowMs;
    }
    const engineMayReturn = this.engineLostMs !== undefined && nowMs - this.engineLostMs < ENGINE_PATIENCE_MS;
    if (engineMayReturn || (await this.lock.isTakenElsewhere())) return RETRY_MS;

    const whole = this.wholePassMs <= nowMs;
    if (whole) this.wholePassMs = nowMs + this.setting.intervalMs;
    await new Promise<void>((admitted) => {
      void this.start("watch", (run) => this.watcher.pass(run, whole, admitted)).then((report) => {
        admitted();
        if (report && whole) void pingHeartbeat(this.host, report);
      });
    });
    return 0;
  }

  /** They go by the record of their last run, so a timer beside the daemon, or a restart of it, doubles nothing. */
  private async startSlowLoop(nowMs: number): Promise<void> {
    if (nowMs < this.slowLoopMs || this.engineLostMs !== undefined) return;
    this.slowLoopMs = nowMs + Math.min(IDLE_MS, this.setting.smartIntervalMs);
    const loop = dueSlowLoop(
      this.host.store.read(),
      this.setting.smartIntervalMs,
      this.host.awakeSinceMs,
      nowMs,
    );
    if (!loop || (await this.lock.isTakenElsewhere())) return;
    this.slowLoopMs = Number.POSITIVE_INFINITY;
    void this.start(loop, (run) => this.slowLoop(run)).then((report) => {
      // A run that could not even be recorded must not be repeated at once.
      this.slowLoopMs = report ? 0 : this.host.clock.nowMs() + 15 * MINUTE;
    });
  }

  private async slowLoop(run: Run): Promise<LoopResult> {
    if (run.loop === "smart") return (await import("../reconcile/smart.ts")).smart(run, this.watcher.claim);
    const { learn } = await import("../reconcile/learn.ts");
    return (await run.withLock(() => learn(run))) ?? { stop: "skipped", services: [], partial: true };
  }

  private start(loop: LoopName, body: LoopBody): Promise<LoopReport | undefined> {
    const { stop, onFailure } = this.setting;
    const run = runWithin(this.host, loop, body, { stop, retire: this.policyAge.signal }, this.lock).then(
      (report) => {
        if (report.reason) this.host.log[report.stop === "goal-met" ? "info" : "warn"](report.reason);
        return report;
      },
      (error) => onFailure(loop, error).then(() => undefined),
    );
    this.running.add(run);
    return run.finally(() => this.running.delete(run));
  }

  /** Follows the engine's events for as long as heal runs. After any gap, a whole pass catches up. */
  private async listen(): Promise<void> {
    const { stop } = this.setting;
    while (!stop.aborted) {
      const { reader, clock, log } = this.host;
      const ended = new AbortController();
      const end = (): void => ended.abort();
      stop.addEventListener("abort", end);
      void clock.sleep(STREAM_LIFE_MS, ended.signal).then(end);
      try {
        const events = await reader.follow(ended.signal);
        this.engineLostMs = undefined;
        this.passSoon();
        for await (const event of events) {
          this.watcher.agenda.noteEvent(event, clock.nowMs());
          this.wake();
        }
      } catch (error) {
        if (!ended.signal.aborted && this.engineLostMs === undefined) {
          log.warn(
            `The engine's events are cut off: ${isEngineTrouble(error) ? error.problem : messageOf(error)}`,
          );
          this.engineLostMs = clock.nowMs();
          this.passSoon();
        }
      } finally {
        stop.removeEventListener("abort", end);
        end();
      }
      await clock.sleep(2 * RETRY_MS, stop);
    }
  }

  private passSoon(): void {
    this.wholePassMs = 0;
    this.wake();
  }

  private wake(): void {
    this.alarm.abort();
  }
}
