import type { EngineEvent } from "../model/container.ts";
import type { ServiceReport } from "../model/report.ts";
import { SECOND } from "../model/time.ts";

/** Time for a `docker restart` or a deploy to get past the moment when it looks like a stop. */
const CALM_MS = 2 * SECOND;
const REVISIT_MS = 5 * SECOND;
const MOST_ENTRIES = 10_000;

/** Which containers and services are due for a look, and when. It does no I/O. */
export class Agenda {
  private readonly containers = new Map<string, { event: EngineEvent; dueMs: number }>();
  private readonly services = new Map<string, number>();
  /** Containers that someone has signalled, whose death is therefore no news. */
  private readonly signalled = new Set<string>();
  /** Services whose repair waits for another's cure. */
  private readonly waiting = new Set<string>();

  noteEvent(event: EngineEvent, nowMs: number): void {
    const { action, containerId: id } = event;
    const urgent = action === "health_status: unhealthy" || (action === "die" && !this.signalled.has(id));
    if (action === "kill" && this.signalled.size < MOST_ENTRIES) this.signalled.add(id);
    if (action === "die" || action === "destroy") this.signalled.delete(id);
    const known = this.containers.get(id);
    // The next full pass covers whatever a flood pushes out.
    if (!known && this.containers.size >= MOST_ENTRIES) return;
    const dueMs = urgent ? nowMs : nowMs + CALM_MS;
    this.containers.set(id, {
      event,
      dueMs: action === "die" && !urgent ? dueMs : Math.min(known?.dueMs ?? dueMs, dueMs),
    });
  }

  /** A service that is between states is looked at again soon, since no event may tell of the change. */
  noteReport({ name, state, stop }: ServiceReport, unsettled: boolean, nowMs: number): void {
    const waits = state === "failing" && !stop;
    if (waits) this.waiting.add(name);
    else this.waiting.delete(name);
    if (unsettled || state === "starting" || waits) this.visit(name, nowMs + REVISIT_MS);
    if (state === "healed") for (const other of this.waiting) this.visit(other, nowMs);
  }

  visit(service: string, dueMs: number): void {
    this.services.set(service, Math.min(this.services.get(service) ?? dueMs, dueMs));
  }

  nextDueMs(busy: ReadonlySet<string>): number {
    let next = Number.POSITIVE_INFINITY;
    for (const { dueMs } of this.containers.values()) next = Math.min(next, dueMs);
    for (const [name, dueMs] of this.services) if (!busy.has(name)) next = Math.min(next, dueMs);
    return next;
  }

  /** Removes what is due, and gives it. A busy service's visit waits until it is free. */
  takeDue(nowMs: number, busy: ReadonlySet<string>): { events: EngineEvent[]; services: Set<string> } {
    const events = [...this.containers.values()]
      .filter(({ dueMs }) => dueMs <= nowMs)
      .map(({ event }) => event);
    const services = [...this.services]
      .filter(([name, dueMs]) => dueMs <= nowMs && !busy.has(name))
      .map(([name]) => name);
    for (const { containerId } of events) this.containers.delete(containerId);
    for (const name of services) this.services.delete(name);
    return { events, services: new Set(services) };
  }
}
