import type { Host, LockUse } from "../reconcile/host.ts";
import { lockedOut, takeLock } from "../reconcile/locking.ts";
import type { Lock } from "../store/lock.ts";

/** The host's lock as the daemon uses it: held while any repair needs it, and no longer. */
export class SharedLock implements LockUse {
  private held?: Lock;
  private taking?: Promise<void>;
  private users = 0;

  readonly lock: Lock = {
    owned: () => this.held?.owned() ?? false,
    extend: (runMs) => this.held?.extend(runMs),
    adopt: (pid, fate) => this.held?.adopt(pid, fate) ?? (() => undefined),
    release: () => undefined,
  };

  constructor(
    private readonly host: () => Host,
    private readonly stop: AbortSignal,
  ) {}

  async withLock<T>(work: () => Promise<T>): Promise<T | undefined> {
    this.users++;
    try {
      // Repairs may overlap for longer than any one of them is allowed to take.
      if (this.held?.owned()) this.held.extend(this.host().policy.limits.runMs);
      else await this.take();
      return this.held ? await work() : undefined;
    } finally {
      if (--this.users === 0) this.letGo();
    }
  }

  /** A timer's pass or a deploy is at work, and what the daemon would see is theirs to judge. */
  async isTakenElsewhere(): Promise<boolean> {
    if (this.held || !this.host().lockHolder()) return false;
    // Trying is what ends a holder that is past its deadline.
    return !(await this.withLock(async () => true));
  }

  private take(): Promise<void> {
    this.taking ??= (async () => {
      this.letGo();
      const acquisition = await takeLock(this.host(), "daemon", 0, this.stop);
      if (acquisition.kind === "acquired") this.held = acquisition.lock;
      else lockedOut(this.host(), "watch", acquisition.holder, acquisition.overdue);
    })().finally(() => {
      this.taking = undefined;
    });
    return this.taking;
  }

  private letGo(): void {
    const { held } = this;
    this.held = undefined;
    held?.release();
  }
}
