import type { EngineEvent } from "../../../src/model/container.ts";
import { HealError } from "../../../src/model/error.ts";
import { PROBE_EVERY_MS } from "./box.ts";
import type { VirtualClock } from "./clock.ts";
import type { ModelEngine } from "./engine.ts";
import type { Wire } from "./engine-client.ts";

const FOLLOWED = /^(start|kill|die|stop|destroy|pause|unpause|health_status)/;

/** The engine's events from now on. The stream breaks when the engine goes down. */
export function eventStream(engine: ModelEngine, clock: VirtualClock, wire: Wire, signal: AbortSignal) {
  const pending: (EngineEvent | "cut")[] = [];
  let wake = () => {};
  const listener = (event: EngineEvent | "cut") => {
    if (event !== "cut" && !FOLLOWED.test(event.action)) return;
    if (event !== "cut") wire.heard?.(event);
    pending.push(event);
    clock.after(1, () => wake(), true);
  };
  // The model runs healthchecks only when somebody asks, and a stream does not.
  const tick = () => {
    if (!engine.listeners.has(listener) || wire.isDead?.()) return;
    engine.runHealthchecks();
    clock.after(PROBE_EVERY_MS, tick);
  };
  engine.listeners.add(listener);
  signal.addEventListener("abort", () => wake());
  tick();

  return (async function* () {
    try {
      while (!signal.aborted) {
        const event = wire.isDead?.() ? undefined : pending.shift();
        if (event === "cut") throw new HealError("engine-unreachable", "The stream has ended.", "");
        if (event) yield event;
        else
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
      }
    } finally {
      engine.listeners.delete(listener);
    }
  })();
}
