import type { EngineEvent, EventHistory } from "../../../src/model/container.ts";

export const CAPACITY = 256;

const timeOf = (entry: EngineEvent | number) => (typeof entry === "number" ? entry : entry.atMs);

/** The engine's memory of events. A bare time stands for one that heal ignores, such as a healthcheck's run. */
export class EventLog {
  private entries: (EngineEvent | number)[] = [];

  add(entry: EngineEvent | number) {
    this.entries.push(entry);
    if (this.entries.length > CAPACITY) this.entries.shift();
  }

  clear() {
    this.entries = [];
  }

  shows(event: EngineEvent, nowMs: number) {
    return event.atMs <= nowMs && this.entries.includes(event);
  }

  /** As the reader gives it, which asks for events up to now: a clock set back hides some for a while. */
  read(nowMs: number): EventHistory {
    const shown = this.entries.filter((entry) => timeOf(entry) <= nowMs);
    return {
      events: shown.filter((entry) => typeof entry !== "number"),
      completeSinceMs: shown.length > CAPACITY * 0.75 ? timeOf(shown[0] ?? 0) : 0,
    };
  }
}
