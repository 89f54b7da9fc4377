import type { Change, StateStore } from "../model/state.ts";
import type { Clock } from "../model/time.ts";

/** The state grows with the services, so a larger host waits longer between two writes. */
const PAUSE_MS_PER_SERVICE = 0.1;

/** Joins the changes that come close together into one write, so that many services cost few writes. */
export class WriteBatch {
  private next?: { edits: ((change: Change) => unknown)[]; results: Promise<unknown[]> };
  private lastWriteMs = Number.NEGATIVE_INFINITY;
  private pauseMs = 0;

  constructor(
    private readonly store: StateStore,
    private readonly clock: Clock,
  ) {}

  /** Resolves once the edit is on disk. If the write fails, every edit in it does. */
  async change<T>(edit: (change: Change) => T): Promise<T> {
    if (!this.next) {
      const edits: ((change: Change) => unknown)[] = [];
      const waitMs = this.pauseMs - Math.abs(this.clock.nowMs() - this.lastWriteMs);
      this.next = { edits, results: this.clock.sleep(Math.max(0, waitMs)).then(() => this.write(edits)) };
    }
    const index = this.next.edits.push(edit) - 1;
    return (await this.next.results)[index] as T;
  }

  private write(edits: ((change: Change) => unknown)[]): unknown[] {
    this.next = undefined;
    try {
      return this.store.change((change) => {
        this.pauseMs = change.state.services.size * PAUSE_MS_PER_SERVICE;
        return edits.map((edit) => edit(change));
      });
    } finally {
      this.lastWriteMs = this.clock.nowMs();
    }
  }
}
