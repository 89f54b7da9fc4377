import type { Container, Health, Mount, RestartPolicy } from "../../../src/model/container.ts";

export const STOP_TIMEOUT_MS = 10_000;
export const PROBE_EVERY_MS = 2000;

/** How an image's program behaves. */
export interface Program {
  imageId: string;
  quality: "good" | "sick" | "crashing";
  healthcheck: boolean;
  stopExitCode: number;
  stopDelayMs: number;
  /** Its URL gives 200 all the same. */
  hasBlankPage?: boolean;
  /** After each start it answers this for a while, or nothing. */
  warmUp?: { ms: number; status?: number; busy?: boolean };
  startPeriodMs?: number;
  /** Although it serves. */
  failsHealthcheck?: boolean;
}

export interface Blueprint {
  name: string;
  labels: Record<string, string>;
  program: Program;
  restartPolicy: RestartPolicy;
  mounts: Mount[];
  /** The id of the container whose network it shares. */
  networkOwner?: string;
}

/** A container as it really is, which is more than the engine tells. */
export interface Box extends Blueprint {
  id: string;
  status: "created" | "running" | "paused" | "restarting" | "exited";
  createdAtMs: number;
  startedAtMs?: number;
  finishedAtMs?: number;
  exitCode: number;
  restartCount: number;
  starts: number;
  backOffMs: number;
  /** Docker's private flag, which keeps the restart policy from acting. */
  manuallyStopped: boolean;
  /** Set while a stop is under way: those who wait for it. */
  stopping?: (() => void)[];
  /** Cancels what it would do next by itself. */
  cancel?: () => void;
  health?: Pick<Health, "status" | "probes">;
  nextProbeMs: number;
  /** A start cures the first kind. Only another container cures the second. */
  sickness?: "curable" | "incurable";
  /** It serves, with its memory near the limit. A start cures the first kind. */
  leak?: "curable" | "incurable";
  isWarmingUp?: boolean;
  startError?: string;
}

export const isUp = ({ status }: Box) => status !== "created" && status !== "exited";

export const serves = (box: Box) =>
  box.status === "running" && !box.sickness && !box.isWarmingUp && box.program.quality === "good";

export const locate = (mounts: Mount[]) => mounts.map(({ source }) => `volume ${source}`);

/** What an inspection shows. */
export function describe(box: Box): Container {
  const { id, name, labels, status, createdAtMs, startedAtMs, finishedAtMs, health } = box;
  return {
    addresses: [],
    exposedPorts: [],
    id,
    name,
    labels,
    status,
    createdAtMs,
    startedAtMs,
    finishedAtMs,
    imageId: box.program.imageId,
    imageName: box.program.imageId,
    run: `${id} ${box.starts}`,
    exit: `${finishedAtMs}`,
    exitCode: box.exitCode,
    startError: box.startError ?? "",
    oomKilled: false,
    restartCount: box.restartCount,
    restartPolicy: box.restartPolicy,
    stopSignal: 15,
    stopTimeoutMs: STOP_TIMEOUT_MS,
    health: health && {
      status: health.status,
      probes: health.probes,
      retries: 1,
      startPeriodMs: box.program.startPeriodMs,
      needsMs: 2 * PROBE_EVERY_MS + (box.program.startPeriodMs ?? 0),
    },
    ports: [],
    networkOwner: box.networkOwner,
    mounts: box.mounts,
    writes: locate(box.mounts),
    tty: false,
    secrets: [],
  };
}
