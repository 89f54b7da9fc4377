import { EventMemory } from "../../../src/docker/event-memory.ts";
import type { Inventory } from "../../../src/docker/inventory.ts";
import type { EngineReader } from "../../../src/docker/reader.ts";
import type { EngineWriter } from "../../../src/docker/writer.ts";
import type { EngineEvent } from "../../../src/model/container.ts";
import type { Usage } from "../../../src/model/signal.ts";
import { type Box, describe, locate, type Program } from "./box.ts";
import type { VirtualClock } from "./clock.ts";
import type { ModelEngine } from "./engine.ts";
import { eventStream } from "./event-stream.ts";
import { machine } from "./machine.ts";

export interface Write {
  verb: "start" | "restart" | "stop" | "create" | "rename" | "update" | "remove" | "guard" | "prune";
  /** A container's id or name. */
  target: string;
}

/** The way between heal and the engine, on which time passes and things get lost. */
export interface Wire {
  read<T>(answer: () => T): Promise<T>;
  write<T>(write: Write, apply: () => T | Promise<T>): Promise<T>;
  /** The containers have been inspected. Gives what to call when the events have been read too. */
  looked(boxes: Box[]): (() => void) | undefined;
  /** The caller is gone, and this engine then drops a restart halfway. */
  abandoned(): boolean;
  isDead?(): boolean;
  /** The event has reached its stream. */
  heard?(event: EngineEvent): void;
}

const RESTART_GAP_MS = 3;
const CREATE_MS = 200;
const NEVER = { name: "no", maxRetries: 0 };

const notModelled = () => {
  throw new Error("The model engine does not have this call.");
};

export function modelReader(engine: ModelEngine, clock: VirtualClock, wire: Wire): EngineReader {
  const memory = new EventMemory();
  return {
    follow: (signal) => wire.read(() => memory.witness(eventStream(engine, clock, wire, signal))),
    async snapshot(interest) {
      const { listed, wanted, readEvents } = await wire.read(() => {
        engine.runHealthchecks();
        const listed = engine.boxes.map(describe);
        const wanted = interest(listed).map(({ id }) => id);
        return {
          listed,
          wanted,
          readEvents: wire.looked(engine.boxes.filter(({ id }) => wanted.includes(id))),
        };
      });
      // The events come from a later instant than the containers, as they really do.
      return wire.read(() => {
        readEvents?.();
        return {
          atMs: clock.nowMs(),
          listed,
          inspected: new Map(listed.filter(({ id }) => wanted.includes(id)).map((each) => [each.id, each])),
          unreadable: new Map(),
          history: memory.join(engine.log.read(clock.nowMs()), undefined, clock.nowMs()),
          engineStartedAtMs: engine.startedAtMs,
        };
      });
    },
  };
}

export function modelWriter(engine: ModelEngine, clock: VirtualClock, wire: Wire): EngineWriter {
  const on = (verb: Write["verb"], target: string, apply: (box: Box) => void | Promise<void>) =>
    wire.write({ verb, target }, () => apply(engine.get(target)));
  const stop = (box: Box) => new Promise<void>((resolve) => void engine.stop(box, resolve));
  return {
    start: (id) => on("start", id, (box) => engine.start(box)),
    stop: ({ id }) => on("stop", id, stop),
    removeTrial: () => Promise.reject(new Error("The simulation makes no trials.")),
    restart: ({ id }) =>
      on("restart", id, async (box) => {
        await stop(box);
        await clock.sleep(RESTART_GAP_MS);
        if (engine.up && !wire.abandoned()) engine.start(box);
      }),
    create: ({ labels, mounts }, image, name) =>
      wire.write({ verb: "create", target: name }, async () => {
        await clock.sleep(CREATE_MS);
        const program = engine.programs.get(engine.tags.get(image) ?? image) as Program;
        return engine.create({ name, labels, mounts, program, restartPolicy: NEVER }).id;
      }),
    rename: (id, name) => on("rename", id, (box) => engine.rename(box, name)),
    setRestartPolicy: (id, restartPolicy) =>
      on("update", id, (box) => engine.setRestartPolicy(box, restartPolicy)),
    remove: (target) =>
      wire.write({ verb: "remove", target }, () => {
        const box = engine.boxes.find(({ id, name }) => id === target || name === target);
        if (box) engine.remove(box);
      }),
    guardImage: ({ id }, tag, name) =>
      wire.write({ verb: "guard", target: name }, () => {
        engine.tags.set(tag, id);
        if (engine.boxes.some((box) => box.name === name)) return;
        const program = engine.programs.get(id) as Program;
        engine.create({ name, labels: { "heal.role": "keep" }, mounts: [], program, restartPolicy: NEVER });
      }),
    untag: (tag) => wire.write({ verb: "guard", target: tag }, () => void engine.tags.delete(tag)),
    guardVolumes: notModelled,
    exec: notModelled,
    prune: () =>
      wire.write({ verb: "prune", target: "images" }, () => {
        machine.diskIsFilling = false;
        return 0;
      }),
  };
}

function usageOf({ leak, isWarmingUp, program }: Box): Usage {
  const cpuSeconds = isWarmingUp && program.warmUp?.busy ? machine.uptimeMs() / 1000 : 0;
  const memory = { memoryBytes: (leak ? 930 : 100) * 2 ** 20, memoryLimitBytes: 1000 * 2 ** 20 };
  return { ...memory, cpuSeconds, cores: 2, periods: 0, throttledPeriods: 0, processes: 1 };
}

export function modelInventory(engine: ModelEngine, wire: Wire): Inventory {
  const rest = {
    networkMode: "bridge",
    networks: [],
    ports: [],
    exposedPorts: [],
    addresses: [],
    autoRemove: false,
    config: {},
    hostConfig: {},
  };
  return {
    recipe: (id) =>
      wire.read(() => {
        const { name, labels, mounts, restartPolicy } = engine.get(id);
        return { name, labels, mounts, restartPolicy, ...rest };
      }),
    image: (id) =>
      wire.read(() => {
        const tags = [...engine.tags].filter(([, image]) => image === id).map(([tag]) => tag);
        return { id, tags, digests: [], platform: "linux/amd64", volumes: [] };
      }),
    hasNetwork: () => wire.read(() => true),
    hasVolume: () => wire.read(() => true),
    isEmptyVolume: notModelled,
    locate: (mounts) => wire.read(() => locate(mounts)),
    copiedFiles: () => wire.read(() => []),
    layer: () => wire.read(() => Buffer.alloc(0)),
    commandsAtStart: () => wire.read(() => []),
    longLog: () => wire.read(() => ""),
    platform: async () => "linux/amd64",
    log: () => wire.read(() => ""),
    usage: ({ id }) => wire.read(() => usageOf(engine.get(id))),
    exec: notModelled,
    dataFolders: () => wire.read(() => ({ root: "/var/lib/docker", images: "/var/lib/docker" })),
  };
}
