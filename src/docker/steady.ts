import { isDeepStrictEqual } from "node:util";
import type { Container, ContainerSummary, EngineEvent } from "../model/container.ts";

/**
 * Inspections that still hold, so that the daemon need not repeat them at every pass. One holds while the
 * live stream has told of no change, and the list, which would show one that a dead stream missed, agrees.
 */
export class SteadyContainers {
  /** Unset while no stream is live. An entry is made before its inspection, so that an event during it counts. */
  private entries?: Map<string, { container?: Container }>;

  reusable({ id, name, upForMinutes, listedHealth, addresses }: ContainerSummary): Container | undefined {
    const known = this.entries?.get(id)?.container;
    const isSound = known?.status === "running" && (known.health?.status ?? "healthy") === "healthy";
    // A change of networks is no event of the container's, but the list shows it.
    const isInPlace = isDeepStrictEqual(
      new Set(known?.addresses.map(({ ip }) => ip)),
      new Set(addresses.map(({ ip }) => ip)),
    );
    return isSound &&
      isInPlace &&
      upForMinutes &&
      known.name === name &&
      known.health?.status === listedHealth
      ? known
      : undefined;
  }

  forget(): void {
    this.entries?.clear();
  }

  async keep(id: string, inspect: () => Promise<Container>): Promise<Container> {
    const entry: { container?: Container } = {};
    this.entries?.set(id, entry);
    entry.container = await inspect();
    return entry.container;
  }

  /** Passes a live stream on, and forgets each container that it names. */
  async *witness(events: AsyncIterable<EngineEvent>): AsyncGenerator<EngineEvent> {
    this.entries = new Map();
    try {
      for await (const event of events) {
        this.entries.delete(event.containerId);
        yield event;
      }
    } finally {
      this.entries = undefined;
    }
  }
}
