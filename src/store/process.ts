import { readFileSync, readlinkSync } from "node:fs";
import { HealError, messageOf, systemCode } from "../model/error.ts";
import type { ProcessIdentity } from "../model/process.ts";

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  session: number;
  startTicks: number;
}

export type Delivery = "sent" | "gone" | "refused";

type Place = Pick<ProcessIdentity, "bootId" | "pidNamespace">;

let place: Place | undefined;

function here(): Place {
  place ??= fromProc(() => ({
    bootId: readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim(),
    pidNamespace: readlinkSync("/proc/self/ns/pid"),
  }));
  return place;
}

/** Time since boot, which setting the wall clock does not move. */
export function uptimeMs(): number {
  return fromProc(() => Math.round(Number.parseFloat(readFileSync("/proc/uptime", "utf8")) * 1000));
}

/** Undefined where no such process runs, or this user may not see it. */
export function identify(pid: number): ProcessIdentity | undefined {
  const stat = readStat(pid);
  return stat?.running ? { pid, startTicks: stat.startTicks, ...here() } : undefined;
}

export function identifySelf(): ProcessIdentity {
  const self = identify(process.pid);
  if (self) return self;
  throw noProc(`it has no entry for pid ${process.pid}`);
}

export function isSelf(identity: ProcessIdentity): boolean {
  return identity.pid === process.pid && liveness(identity) === "alive";
}

export function liveness(identity: ProcessIdentity): "alive" | "dead" | "foreign" {
  if (identity.bootId !== here().bootId) return "dead";
  if (identity.pidNamespace !== here().pidNamespace) return "foreign";
  const stat = readStat(identity.pid);
  // With hidepid, another user's process is missing from /proc although it runs.
  if (!stat) return sendSignal(identity.pid, 0) === "refused" ? "foreign" : "dead";
  return stat.running && stat.startTicks === identity.startTicks ? "alive" : "dead";
}

export function maySignal(identity: ProcessIdentity): boolean {
  return sendSignal(identity.pid, 0) !== "refused";
}

/** Ends the process alone: its group may hold the shell or CI runner that started it. */
export function endProcess(identity: ProcessIdentity): void {
  if (liveness(identity) === "alive") sendSignal(identity.pid, "SIGKILL");
}

/** The text of /proc/PID/stat. A zombie does not run. */
export function parseStat(pid: number, text: string): ProcessEntry & { running: boolean } {
  // The command's name may hold spaces and brackets. After it come proc(5)'s fields from the third on.
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  const at = (index: number): number => Number(fields[index]);
  const running = fields[0] !== "Z" && fields[0] !== "X";
  return { pid, running, parent: at(1), group: at(2), session: at(3), startTicks: at(19) };
}

export function isProcessIdentity(value: unknown): value is ProcessIdentity {
  const { pid, startTicks, bootId, pidNamespace } = (value ?? {}) as Partial<ProcessIdentity>;
  return (
    isPid(pid) &&
    typeof startTicks === "number" &&
    typeof bootId === "string" &&
    typeof pidNamespace === "string"
  );
}

function isPid(pid: unknown): boolean {
  return typeof pid === "number" && Number.isInteger(pid) && pid > 0 && pid < 2 ** 31;
}

export function sendSignal(target: number, signal: NodeJS.Signals | 0): Delivery {
  try {
    process.kill(target, signal);
    return "sent";
  } catch (error) {
    return systemCode(error) === "EPERM" ? "refused" : "gone";
  }
}

function readStat(pid: number): ReturnType<typeof parseStat> | undefined {
  try {
    return parseStat(pid, readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(systemCode(error) ?? "")) return undefined;
    throw noProc(messageOf(error));
  }
}

function fromProc<T>(read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw noProc(messageOf(error));
  }
}

function noProc(cause: string): HealError {
  return new HealError(
    "state-unusable",
    `heal cannot tell which processes run, because /proc cannot be read: ${cause}.`,
    "Run heal on Linux with /proc mounted (under systemd, without ProcSubset=pid).",
  );
}
