import { createInterface } from "node:readline";
import type { AuditEntry } from "../../src/model/audit.ts";
import type { Engine } from "../support/engine.ts";
import type { EngineProxy } from "../support/engine-proxy.ts";
import type { Received } from "../support/receiver.ts";

/** Judges heal by what the engine saw, not by what heal says. */
export class Witness {
  /** The requests that heal may send for a container, by its id. One that is not listed may get any. */
  readonly permitted = new Map<string, RegExp>();
  private readonly found: string[] = [];
  private readonly running = new Map<string, string>();

  private constructor(private readonly proxy: EngineProxy) {}

  static async watch(engine: Engine, proxy: EngineProxy): Promise<Witness> {
    const witness = new Witness(proxy);
    const input = await engine.api.getEvents({ filters: { event: ["start", "die"] } });
    createInterface({ input })
      .on("line", (line) => witness.note(JSON.parse(line)))
      .on("error", () => undefined);
    return witness;
  }

  /** Runs `hold`, during which heal must leave the container alone. */
  async whileHeld(id: string, hold: () => Promise<unknown>): Promise<void> {
    const before = this.proxy.writes().length;
    await hold();
    const writes = this.proxy.writes().slice(before);
    this.found.push(
      ...writes.filter((line) => line.includes(id)).map((line) => `a person's hold was undone: ${line}`),
    );
  }

  problems(): string[] {
    const forbidden = this.proxy
      .writes()
      .filter(
        (line) =>
          /volumes|[?&]v=(1|true)/.test(line) ||
          [...this.permitted].some(([id, allowed]) => line.includes(id) && !allowed.test(line)),
      );
    return [...this.found, ...forbidden.map((line) => `a forbidden action: ${line}`)];
  }

  private note({ Action, Actor: { ID, Attributes } }): void {
    if (Action === "die") this.running.delete(ID);
    else if (!this.running.has(ID) && [...this.running.values()].includes(Attributes.instance))
      this.found.push(`two containers of ${Attributes.instance} ran at once`);
    if (Action === "start") this.running.set(ID, Attributes.instance);
  }
}

/** Every escalation on record has arrived, and its all-clear after it. */
export function alertProblems(audit: AuditEntry[], messages: Received[]): string[] {
  const escalated = new Set(
    [
      ...audit.filter(({ kind }) => kind === "escalated"),
      ...messages.filter(({ event }) => event === "escalated"),
    ].map(({ incident }) => incident),
  );
  return [...escalated].flatMap((incident) => {
    const events = messages
      .filter((message) => message.incident === incident && ["escalated", "resolved"].includes(message.event))
      .map(({ event }) => event);
    return events[0] === "escalated" && events.at(-1) === "resolved"
      ? []
      : [`a lost alert: ${incident} gave ${events.join(", ") || "nothing"}`];
  });
}
