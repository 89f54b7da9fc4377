import { readFileSync, readlinkSync } from "node:fs";
import { HealError, messageOf, systemCode } from "../model/error.ts";

/** One process, for good: a pid alone is reused, and means something else in another namespace. */
export interface ProcessIdentity {
  pid: number;
  startTicks: number;
  bootId: string;
  /** The namespace in which `pid` has its meaning. */
  pidNamespace: string;
}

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
  if (!stat) return send(identity.pid, 0) === "refused" ? "foreign" : "dead";
  return stat.running && stat.startTicks === identity.startTicks ? "alive" : "dead";
}

export function maySignal(identity: ProcessIdentity): boolean {
  return send(identity.pid, 0) !== "refused";
}

/** Ends the process alone: its group may hold the shell or CI runner that started it. */
export function endProcess(identity: ProcessIdentity): void {
  if (liveness(identity) === "alive") send(identity.pid, "SIGKILL");
}

/** Ends the process group that `identity` leads. */
export function endGroup(identity: ProcessIdentity): void {
  // To kill(2), -1 means every process.
  if (identity.pid > 1 && liveness(identity) === "alive") send(-identity.pid, "SIGKILL");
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

function send(target: number, signal: "SIGKILL" | 0): "sent" | "gone" | "refused" {
  try {
    process.kill(target, signal);
    return "sent";
  } catch (error) {
    return systemCode(error) === "EPERM" ? "refused" : "gone";
  }
}

function readStat(pid: number): { running: boolean; startTicks: number } | undefined {
  let text: string;
  try {
    text = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(systemCode(error) ?? "")) return undefined;
    throw noProc(messageOf(error));
  }
  // The command's name may hold spaces and brackets. After it come proc(5)'s fields from the third on.
  const fields = text.slice(text.lastIndexOf(")") + 2).split(" ");
  return { running: fields[0] !== "Z" && fields[0] !== "X", startTicks: Number(fields[19]) };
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
