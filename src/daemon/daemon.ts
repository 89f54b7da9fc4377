import { isEngineTrouble, messageOf } from "../model/error.ts";
import type { LoopName, LoopReport } from "../model/report.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import { pingHeartbeat } from "../reconcile/heartbeat.ts";
import type { Ports } from "../reconcile/ports.ts";
import { type Loop, runLoop } from "../reconcile/run.ts";
import { takeOver } from "../reconcile/takeover.ts";
import { dueSlowLoop } from "./schedule.ts";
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

/** How often the scheduler wakes when there is nothing to do, and when something waits for another run or the engine. */
const IDLE_MS = 5 * SECOND;
const RETRY_MS = 500;
/** An engine that is back within this time was only restarted, and wakes nobody. */
const ENGINE_PATIENCE_MS = 10 * SECOND;
/** A connection can die without a sign, so none is trusted for longer than this. */
const STREAM_LIFE_MS = 10 * MINUTE;

/** All loops in one process, woken by the engine's events and by the clock. */
export class Daemon {
  private readonly watcher: Watcher;
  private readonly running = new Set<Promise<unknown>>();
  private alarm = new AbortController();
  /** Aborted when the policy is replaced or heal stops, so that no further repair begins under it. */
  private policyAge = new AbortController();
  private wholePassMs = 0;
  private slowLoopMs = 0;
  /** The services that the slow pass wants to see before its next turn. */
  private readonly nearing = new Map<string, number>();
  private engineLostMs?: number;
  private readonly lastReasons = new Map<LoopName, string | undefined>();

  constructor(
    private ports: Ports,
    private readonly setting: DaemonSetting,
  ) {
    const { stop } = setting;
    this.watcher = new Watcher(ports, this.policyAge.signal, {
      stop,
      onError: (error) => this.onTurnError(error),
    });
    stop.addEventListener("abort", () => {
      this.policyAge.abort();
      this.wake();
    });
  }

  /** Resolves once heal has been asked to stop, and the actions in hand are finished or journalled. */
  async run(): Promise<void> {
    const { stop, onFailure, onTurn, smartIntervalMs } = this.setting;
    const background = [this.listen(), this.watcher.prober.run(stop)];
    while (!stop.aborted) {
      this.alarm = new AbortController();
      const waitMs = await this.turn().catch((error) => onFailure("watch", error).then(() => IDLE_MS));
      onTurn();
      await this.ports.clock.sleep(Math.min(waitMs, IDLE_MS, smartIntervalMs), this.alarm.signal);
    }
    await Promise.all([
      this.watcher.stop().catch((error) => onFailure("watch", error)),
      ...background,
      ...this.running,
    ]);
    await this.ports.notifier.deliver();
  }

  reload(ports: Ports): void {
    this.ports = ports;
    this.policyAge.abort();
    this.policyAge = new AbortController();
    this.watcher.reload(ports, this.policyAge.signal);
    this.passSoon();
  }

  /** Starts whatever is due, and gives the time until the next thing is. */
  private async turn(): Promise<number> {
    const { ports, watcher } = this;
    const { intervalMs } = this.setting;
    void ports.notifier.deliverDue();
    await takeOver(ports);
    const nowMs = ports.clock.nowMs();
    if (this.engineLostMs !== undefined && Math.abs(nowMs - this.engineLostMs) < ENGINE_PATIENCE_MS)
      return RETRY_MS;

    // A clock that is set back must not put the next pass off.
    if (this.wholePassMs <= nowMs || this.wholePassMs > nowMs + intervalMs) {
      this.wholePassMs = nowMs + intervalMs;
      void this.track("watch", watcher.wholePass()).then(
        (report) => report && pingHeartbeat(this.ports, report),
      );
    } else if (watcher.isBehind) watcher.catchUp().catch((error) => this.onTurnError(error));
    this.startSlowLoop(nowMs);
    return Math.min(this.wholePassMs - nowMs, watcher.isBehind ? RETRY_MS : IDLE_MS);
  }

  /** They go by the record of their last run, so a timer beside the daemon, or a restart of it, doubles nothing. */
  private startSlowLoop(nowMs: number): void {
    const { ports, nearing } = this;
    const { smartIntervalMs, stop } = this.setting;
    if (nowMs < this.slowLoopMs && this.slowLoopMs - nowMs <= 15 * MINUTE) return;
    if (this.slowLoopMs === Number.POSITIVE_INFINITY) return;
    const due = dueSlowLoop(ports.store.read(), smartIntervalMs, ports.awakeSinceMs, nowMs);
    const early = [...nearing].flatMap(([name, atMs]) => (atMs <= nowMs ? [name] : []));
    if (!due && early.length === 0) return;
    this.slowLoopMs = Number.POSITIVE_INFINITY;
    for (const name of due === "smart" ? nearing.keys() : due ? [] : early) nearing.delete(name);
    const load = async (): Promise<Loop> =>
      due === "learn"
        ? (await import("../reconcile/learn.ts")).LEARNING
        : (await import("../reconcile/smart.ts")).slowPass(due ? undefined : early);
    const signals = { stop, retire: this.policyAge.signal };
    void this.track(
      due ?? "smart",
      load().then((loop) => runLoop(ports, loop, signals)),
    ).then((report) => {
      for (const { name, atMs } of report?.again ?? []) nearing.set(name, atMs);
      // A run that was skipped, or could not even be recorded, must not be repeated at once.
      const restMs = report ? (report.stop === "skipped" ? IDLE_MS : 0) : 15 * MINUTE;
      this.slowLoopMs = this.ports.clock.nowMs() + restMs;
    });
  }

  private track(loop: LoopName, run: Promise<LoopReport>): Promise<LoopReport | undefined> {
    const tracked = run.then(
      (report) => {
        const { reason, stop } = report;
        if (reason && reason !== this.lastReasons.get(loop))
          this.ports.log[stop === "goal-met" || stop === "skipped" ? "info" : "warn"](reason);
        this.lastReasons.set(loop, reason);
        return report;
      },
      (error) => this.setting.onFailure(loop, error).then(() => undefined),
    );
    this.running.add(tracked);
    return tracked.finally(() => this.running.delete(tracked));
  }

  /** Whether the engine is really away is for a whole pass to say. */
  private onTurnError(error: unknown): void {
    if (isEngineTrouble(error))
      this.wholePassMs = Math.min(this.wholePassMs, this.ports.clock.nowMs() + IDLE_MS);
    else void this.setting.onFailure("watch", error);
  }

  /** Follows the engine's events for as long as heal runs. After any gap, a whole pass catches up. */
  private async listen(): Promise<void> {
    const { stop } = this.setting;
    while (!stop.aborted) {
      const { reader, clock, log } = this.ports;
      const ended = new AbortController();
      const end = (): void => ended.abort();
      stop.addEventListener("abort", end);
      void clock.sleep(STREAM_LIFE_MS, ended.signal).then(end);
      try {
        const events = await reader.follow(ended.signal);
        this.engineLostMs = undefined;
        this.passSoon();
        for await (const event of events) {
          const wasBehind = this.watcher.isBehind;
          this.watcher.noteEvent(event);
          if (!wasBehind && this.watcher.isBehind) this.wake();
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
      await clock.sleep(RETRY_MS, stop);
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
