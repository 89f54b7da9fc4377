import type { Job } from "../../../src/model/job.ts";
import type { ProcessIdentity } from "../../../src/model/process.ts";

// Takes the place of the modules in replaced.mjs, so that no history reads or signals the real host.

export const machine = {
  lastPid: 0,
  /** The run of heal that is at the disk now. */
  currentPid: 0,
  living: new Set<number>(),
  diskIsFilling: false,
  uptimeMs: () => 0,
  onSignal: (_group: number) => {},
};

const GIGABYTE = 2 ** 30;

export const uptimeMs = () => machine.uptimeMs();

export const identify = () => ({ pid: machine.currentPid });

export const liveness = ({ pid }: Pick<ProcessIdentity, "pid">) =>
  machine.living.has(pid) ? "alive" : "dead";

export const groupRuns = (group: number) => machine.living.has(group);

export const findGroup = ({ leader }: Job) =>
  leader && groupRuns(leader.pid) ? { kind: "alive", group: leader.pid } : { kind: "gone" };

export function signalGroup(group: number) {
  if (!groupRuns(group)) return "gone";
  machine.onSignal(group);
  return "sent";
}

export const processTable = () => [];

export const readProc = () => undefined;

export function readDisks() {
  const space = { used: (machine.diskIsFilling ? 99 : 10) * GIGABYTE, capacity: 100 * GIGABYTE };
  return [{ path: "/var/lib/docker", space, inodes: { used: 0, capacity: 0 } }];
}

export const isOnDisk = () => true;

export const sizeOf = () => undefined;

/** The nightly loop only reads the audit log, which the model does not keep as files. */
export const LEARNING = {
  name: "learn",
  body: async () => ({ stop: "goal-met", services: [], reachedEngine: false }),
};
