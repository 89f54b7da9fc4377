interface Timer {
  atMs: number;
  fire(): void;
  /** It resumes promises, which must all have run before time goes on. */
  wakes: boolean;
}

const EPOCH_MS = Date.UTC(2030, 0, 1);

/** Virtual time. Timers follow the time that has really passed, while the wall clock can be set. */
export class VirtualClock {
  elapsedMs = 0;
  /** The sum of the jumps in each direction. */
  readonly jumped = { forthMs: 0, backMs: 0 };
  /** The next to fire is last. */
  private readonly timers: Timer[] = [];

  nowMs() {
    return EPOCH_MS + this.elapsedMs + this.jumped.forthMs - this.jumped.backMs;
  }

  jump(ms: number) {
    this.jumped[ms > 0 ? "forthMs" : "backMs"] += Math.abs(ms);
  }

  /** Gives the function that cancels it. */
  after(ms: number, fire: () => void, wakes = false) {
    const timer = { atMs: this.elapsedMs + Math.ceil(ms), fire, wakes };
    this.timers.splice(this.timers.findLastIndex(({ atMs }) => atMs > timer.atMs) + 1, 0, timer);
    return () => {
      const index = this.timers.indexOf(timer);
      if (index >= 0) this.timers.splice(index, 1);
    };
  }

  sleep(ms: number, signal?: AbortSignal) {
    return new Promise<void>((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        cancel();
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const cancel = this.after(ms, wake, true);
      signal?.addEventListener("abort", wake);
    });
  }

  /** Lets `ms` pass, or less if `done` comes true. */
  async advance(ms: number, done = () => false) {
    const untilMs = this.elapsedMs + ms;
    await new Promise(setImmediate);
    while (!done()) {
      const timer = this.timers.at(-1);
      if (!timer || timer.atMs > untilMs) {
        this.elapsedMs = untilMs;
        return;
      }
      this.timers.pop();
      this.elapsedMs = timer.atMs;
      timer.fire();
      if (timer.wakes) await new Promise(setImmediate);
    }
  }
}
