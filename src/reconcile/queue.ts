import type { Clock } from "../model/time.ts";

/** Waits end on multiples of this, so that services that are due together share one look at the engine. */
const GRID_MS = 50;

/** What a turn asks of the queue. */
export interface Next {
  againAtMs?: number;
  /** The service has no verdict yet, so a pass does not end before its next turn. */
  awaited?: boolean;
  /** It is due as soon as this one has a verdict. */
  waitsFor?: string;
  /** Other services that are due now. */
  wakes?: string[];
}

interface Entry {
  timer?: { dueMs: number; cancel: AbortController };
  running?: boolean;
  /** It was asked for again during its turn, which may have looked too early. */
  again?: boolean;
  awaited?: boolean;
}

/** Gives each service its turns, one at a time for a service and side by side for different ones. */
export class Queue {
  private readonly entries = new Map<string, Entry>();
  private readonly waiting = new Map<string, Set<string>>();
  /** Counts verdicts, so that a turn can tell whether one came while it ran. */
  private verdicts = 0;
  private readonly verdictOf = new Map<string, number>();
  private readonly watchers = new Set<() => void>();
  private stopped = false;

  constructor(
    private readonly clock: Clock,
    /** Must not reject. */
    private readonly turn: (name: string) => Promise<Next>,
    /** The daemon comes back to every service that asks. A pass leaves those without `awaited` to the next pass. */
    private readonly lasting = false,
  ) {}

  add(name: string, inMs = 0): void {
    if (this.stopped) return;
    const entry = this.entries.get(name) ?? {};
    this.entries.set(name, entry);
    if (inMs > 0) this.schedule(name, entry, inMs);
    else if (entry.running) entry.again = true;
    else void this.run(name, entry);
  }

  /** It is having a turn, or has one to come before its verdict. */
  isActive(name: string): boolean {
    const entry = this.entries.get(name);
    return !!(entry?.running || entry?.awaited);
  }

  /** Resolves once none of these is active, or, without names, none at all. */
  settled(names?: string[]): Promise<void> {
    const left = new Set(names);
    const isOver = (): boolean => {
      for (const name of names ? left : this.entries.keys()) {
        if (this.isActive(name)) return false;
        left.delete(name);
      }
      return true;
    };
    return new Promise((resolve) => {
      const check = (): void => {
        if (!isOver()) return;
        this.watchers.delete(check);
        resolve();
      };
      this.watchers.add(check);
      check();
    });
  }

  /** Begins no further turn. Those that run come to their end. */
  stop(): void {
    this.stopped = true;
    for (const [name, entry] of this.entries) {
      entry.timer?.cancel.abort();
      if (!entry.running) this.entries.delete(name);
    }
    for (const check of this.watchers) check();
  }

  private schedule(name: string, entry: Entry, inMs: number): void {
    const nowMs = this.clock.nowMs();
    const dueMs = Math.ceil((nowMs + inMs) / GRID_MS) * GRID_MS;
    if (entry.timer && entry.timer.dueMs <= dueMs) return;
    entry.timer?.cancel.abort();
    const cancel = new AbortController();
    entry.timer = { dueMs, cancel };
    void this.clock.sleep(dueMs - nowMs, cancel.signal).then(() => {
      if (cancel.signal.aborted) return;
      entry.timer = undefined;
      this.add(name);
    });
  }

  private async run(name: string, entry: Entry): Promise<void> {
    entry.timer?.cancel.abort();
    Object.assign(entry, { timer: undefined, running: true, again: false });
    const verdictsBefore = this.verdicts;
    const { againAtMs, awaited, waitsFor, wakes = [] } = await this.turn(name);
    for (const other of wakes) this.add(other);
    Object.assign(entry, { running: false, awaited: awaited && !this.stopped });

    if (waitsFor) this.waiting.set(waitsFor, (this.waiting.get(waitsFor) ?? new Set()).add(name));
    const missedVerdict = waitsFor !== undefined && (this.verdictOf.get(waitsFor) ?? 0) > verdictsBefore;
    if (entry.again || missedVerdict) this.add(name);
    else if (againAtMs !== undefined && (awaited || this.lasting))
      this.add(name, againAtMs - this.clock.nowMs());
    if (this.isActive(name)) return;

    if (!entry.timer || this.stopped) this.entries.delete(name);
    this.verdictOf.set(name, ++this.verdicts);
    const waiters = this.waiting.get(name) ?? [];
    this.waiting.delete(name);
    for (const waiter of waiters) this.add(waiter);
    for (const check of this.watchers) check();
  }
}
