import { readdirSync, readFileSync } from "node:fs";
import { systemCode } from "../model/error.ts";
import { type Job, markOf } from "../model/job.ts";
import { identifySelf, liveness } from "./process.ts";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  session: number;
  startTicks: number;
}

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
    if (!stat) return [];
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    if (fields[0] === "Z" || fields[0] === "X") return [];
    const at = (index: number): number => Number(fields[index]);
    return [{ pid: Number(name), parent: at(1), group: at(2), session: at(3), startTicks: at(19) }];
  });
}

export function signalGroup(group: number, signal: NodeJS.Signals | 0): "sent" | "gone" | "refused" {
  // To kill(2), -1 means every process, and 0 the caller's own group.
  if (!Number.isInteger(group) || group <= 1) return "gone";
  try {
    process.kill(-group, signal);
    return "sent";
  } catch (error) {
    return systemCode(error) === "EPERM" ? "refused" : "gone";
  }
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
