import { MINUTE } from "../model/time.ts";

const KEEP_MS = 15 * MINUTE;

/** What a check remembers between probes. An entry that nothing asks for any more is dropped. */
export class ProbeMemory<T> {
  private recent = new Map<string, T>();
  private older = new Map<string, T>();
  private turnedAtMs = performance.now();

  get(key: string): T | undefined {
    const value = (this.recent.has(key) ? this.recent : this.older).get(key);
    if (value !== undefined) this.set(key, value);
    return value;
  }

  set(key: string, value: T): void {
    if (performance.now() - this.turnedAtMs > KEEP_MS) {
      [this.older, this.recent, this.turnedAtMs] = [this.recent, new Map(), performance.now()];
    }
    this.recent.set(key, value);
  }
}
