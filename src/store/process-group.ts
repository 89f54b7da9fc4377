import { readdirSync, readFileSync } from "node:fs";
import { type Job, markOf } from "../model/job.ts";
import type { ProcessIdentity } from "../model/process.ts";
import {
  type Delivery,
  identifySelf,
  liveness,
  type ProcessEntry,
  parseStat,
  sendSignal,
} from "./process.ts";

/** `foreign`: it may run, where this process cannot see it. */
export type GroupStanding = { kind: "alive"; group: number } | { kind: "gone" | "foreign" };

/** Nothing where the process has ended or is closed to this user. */
export function readProc(pid: number, file: string): string | undefined {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return undefined;
  }
}

/** Every process that runs. Zombies do not. */
export function processTable(): ProcessEntry[] {
  return readdirSync("/proc").flatMap((name) => {
    const stat = /^\d+$/.test(name) && readProc(Number(name), "stat");
    const entry = stat ? parseStat(Number(name), stat) : undefined;
    return entry?.running ? [entry] : [];
  });
}

/** Ends the process group that `identity` leads. */
export function endGroup(identity: ProcessIdentity): void {
  if (liveness(identity) === "alive") signalGroup(identity.pid, "SIGKILL");
}

export function signalGroup(group: number, signal: NodeJS.Signals | 0): Delivery {
  // To kill(2), -1 means every process, and 0 the caller's own group.
  return Number.isInteger(group) && group > 1 ? sendSignal(-group, signal) : "gone";
}

export function groupRuns(group: number): boolean {
  return signalGroup(group, 0) !== "gone" && processTable().some((each) => each.group === group);
}

/** Finds a job's process group, and never one that has only inherited its number. */
export function findGroup(job: Job): GroupStanding {
  const { leader, wrapper } = job;
  const self = identifySelf();
  if (wrapper.bootId !== self.bootId) return { kind: "gone" };
  if (wrapper.pidNamespace !== self.pidNamespace) return { kind: "foreign" };
  if (leader) {
    const standing = liveness(leader);
    if (standing === "alive") return { kind: "alive", group: leader.pid };
    if (standing === "foreign") return { kind: "foreign" };
  }
  const members = processTable()
    .filter(({ session, group }) => group === (leader?.pid ?? session))
    .sort((a, b) => a.startTicks - b.startTicks);
  const mark = `HEAL_INVOKED_BY=${markOf(job)}`;
  const marked = members.find(({ pid }) => readProc(pid, "environ")?.split("\0").includes(mark));
  if (marked) return { kind: "alive", group: marked.group };
  return { kind: leader && signalGroup(leader.pid, 0) === "refused" ? "foreign" : "gone" };
}
