import type { Inventory } from "../../../src/docker/inventory.ts";
import type { EngineReader } from "../../../src/docker/reader.ts";
import type { EngineWriter } from "../../../src/docker/writer.ts";
import { VirtualClock } from "./clock.ts";
import { ModelEngine } from "./engine.ts";
import { modelInventory, modelReader, modelWriter, type Wire } from "./engine-client.ts";

/** An engine as the contract suite drives it: heal's own ports, and what only programs and people do. */
export interface Rig {
  reader: EngineReader;
  writer: EngineWriter;
  inventory: Inventory;
  /** `restart` is a value of `--restart`. */
  run(name: string, options?: { restart?: string; healthcheck?: boolean }): Promise<unknown>;
  /** With exit code 1. */
  crash(name: string): Promise<unknown>;
  /** From its next start on, it exits with 1 at once. */
  doom(name: string): Promise<unknown>;
  sicken(name: string): Promise<unknown>;
  freeze(name: string, frozen: boolean): Promise<unknown>;
  forgetEvents(): Promise<unknown>;
  reboot(how: "shutdown" | "power loss"): Promise<unknown>;
  until<T>(what: string, look: () => Promise<T | false | undefined>): Promise<T>;
}

export function modelRig(): Rig {
  const clock = new VirtualClock();
  const engine = new ModelEngine(clock);
  const act = async <T>(work: () => T | Promise<T>) => {
    await clock.advance(10);
    let done = false;
    const result = Promise.resolve(work());
    void Promise.allSettled([result]).then(() => {
      done = true;
    });
    await clock.advance(60_000, () => done);
    return result;
  };
  const wire: Wire = { read: act, write: (_, apply) => act(apply), looked: () => {}, abandoned: () => false };
  return {
    reader: modelReader(engine, clock, wire),
    writer: modelWriter(engine, clock, wire),
    inventory: modelInventory(engine, wire),
    run: (name, { restart = "no", healthcheck = false } = {}) =>
      act(() => {
        const [policy = "", retries = 0] = restart.split(":");
        const program = {
          imageId: name,
          quality: "good" as const,
          healthcheck,
          stopExitCode: 0,
          stopDelayMs: 5,
        };
        const restartPolicy = { name: policy, maxRetries: Number(retries) };
        engine.start(engine.create({ name, labels: {}, mounts: [], program, restartPolicy }));
      }),
    crash: (name) => act(() => engine.exit(engine.get(name), 1)),
    doom: (name) => act(() => Object.assign(engine.get(name).program, { quality: "crashing" })),
    sicken: (name) => act(() => engine.sicken(engine.get(name), "curable")),
    freeze: (name, frozen) => act(() => engine.freeze(engine.get(name), frozen)),
    forgetEvents: () => act(() => engine.forgetEvents()),
    reboot: (how) => act(() => engine.goDown(how)).then(() => act(() => engine.boot())),
    async until(what, look) {
      for (let looks = 0; looks < 1000; looks++) {
        const found = await look();
        if (found) return found;
      }
      throw new Error(`Gave up waiting for ${what}`);
    },
  };
}
