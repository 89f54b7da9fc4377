import { type Clock, SECOND } from "../model/time.ts";

/** The run stops this much before its limit, so that it can end its children and write down where it stood. */
const WRAP_UP_MS = 5 * SECOND;

/** A run's time limit. */
export class Deadline {
  /** When the run has to stop. */
  atMs = Number.POSITIVE_INFINITY;
  private readonly reached = new AbortController();
  private cancel = new AbortController();
  private giveUp: () => void = () => undefined;
  /** Resolves when the run has had its time to wrap up as well: a call that hangs must not keep it alive. */
  readonly hopeless = new Promise<void>((resolve) => {
    this.giveUp = resolve;
  });

  constructor(
    private readonly clock: Clock,
    private readonly runMs: number,
  ) {}

  get signal(): AbortSignal {
    return this.reached.signal;
  }

  /** Counts from now. */
  async start(): Promise<void> {
    this.cancel = new AbortController();
    const { signal } = this.cancel;
    const wrapUpMs = Math.min(WRAP_UP_MS, this.runMs / 5);
    this.atMs = this.clock.nowMs() + this.runMs - wrapUpMs;
    await this.clock.sleep(this.runMs - wrapUpMs, signal);
    if (signal.aborted) return;
    this.reached.abort();
    await this.clock.sleep(wrapUpMs / 2, signal);
    if (!signal.aborted) this.giveUp();
  }

  stop(): void {
    this.cancel.abort();
  }
}
