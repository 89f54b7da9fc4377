import type { EngineEvent, EventHistory } from "../model/container.ts";
import { SECOND } from "../model/time.ts";

const STOPS_KEPT = 1000;
const EVENTS_KEPT = 1000;
/** The engine dates an event a moment before it logs it, so each read goes back a little over the last. */
const OVERLAP_MS = SECOND;
const CLOCK_STEP_MS = 200;

/** What one process has read of the engine's events: it spares reading the whole log at every look, and outlasts it. */
export class EventMemory {
  private readonly stops = new Map<string, EngineEvent>();
  private last?: { history: EventHistory; untilMs: number; clockOffsetMs: number };

  /** Where the next read may begin. Unset: at the log's start. */
  resumeAtMs(): number | undefined {
    const { last } = this;
    // After the clock was set, times no longer say which events are new.
    return last && Math.abs(clockOffsetMs() - last.clockOffsetMs) < CLOCK_STEP_MS
      ? last.untilMs - OVERLAP_MS
      : undefined;
  }

  /** Joins a read from `sinceMs` with what came before it, unless the log has run over in between. */
  join(read: EventHistory, sinceMs: number | undefined, untilMs: number): EventHistory {
    const earlier = sinceMs !== undefined && read.completeSinceMs <= sinceMs ? this.last?.history : undefined;
    const before =
      earlier?.events.filter(
        ({ atMs }) => atMs < (sinceMs ?? 0) && !read.events.some((each) => each.atMs === atMs),
      ) ?? [];
    const all = [...before, ...read.events];
    const events = all.slice(-EVENTS_KEPT);
    const completeSinceMs =
      events.length < all.length ? (events[0]?.atMs ?? 0) : (earlier ?? read).completeSinceMs;
    this.last = { history: { events, completeSinceMs }, untilMs, clockOffsetMs: clockOffsetMs() };
    return {
      events: [...[...this.stops.values()].filter(({ atMs }) => atMs < completeSinceMs), ...events],
      completeSinceMs,
    };
  }

  /** Passes a live stream on, keeping the stops that the engine would forget before the next look. */
  async *witness(events: AsyncIterable<EngineEvent>): AsyncGenerator<EngineEvent> {
    try {
      for await (const event of events) {
        const { containerId, action, signal } = event;
        if (action === "kill" || action === "stop")
          this.stops.set(`${containerId} ${action} ${signal}`, { ...event, labels: {} });
        if (this.stops.size > STOPS_KEPT) this.stops.delete(this.stops.keys().next().value ?? "");
        yield event;
      }
    } finally {
      // The stream may have ended with the engine, whose shutdown looks like an operator's stops.
      this.stops.clear();
      this.last = undefined;
    }
  }
}

function clockOffsetMs(): number {
  return Date.now() - performance.now();
}
