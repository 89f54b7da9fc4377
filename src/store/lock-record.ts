import type { ProcessIdentity } from "../model/process.ts";
import { formatInstant } from "../model/time.ts";
import type { StateDirectory } from "./directory.ts";
import { isProcessIdentity } from "./process.ts";

export const LOCK_FOLDER = "lock";
const RECORD = `${LOCK_FOLDER}/holder.json`;

export interface Holder {
  loop: string;
  pid: number;
  startedAtMs: number;
  /** Set where that heal is gone, and a command that it started keeps the lock. */
  survivorPid?: number;
}

export interface Child {
  process: ProcessIdentity;
  fate: "end" | "spare";
}

export interface LockRecord {
  v: 1;
  /** Names one acquisition, since a daemon makes many. */
  token: string;
  loop: string;
  process: ProcessIdentity;
  startedAtMs: number;
  /** On the boot-time clock. Absent: no deadline. */
  deadlineUptimeMs?: number;
  children: Child[];
  /** The holder let go while children of its still ran. */
  left?: boolean;
}

export function writeRecord(directory: StateDirectory, record: LockRecord): void {
  directory.write(RECORD, `${JSON.stringify(record)}\n`);
}

export function readRecord(directory: StateDirectory): LockRecord | "missing" | "unreadable" {
  const text = directory.read(RECORD);
  if (text === undefined) return "missing";
  try {
    const record: LockRecord = JSON.parse(text);
    return isSound(record) ? record : "unreadable";
  } catch {
    return "unreadable";
  }
}

function isSound(record: LockRecord): boolean {
  return (
    record.v === 1 &&
    typeof record.token === "string" &&
    typeof record.loop === "string" &&
    isProcessIdentity(record.process) &&
    typeof record.startedAtMs === "number" &&
    !Number.isNaN(new Date(record.startedAtMs).getTime()) &&
    (record.deadlineUptimeMs === undefined || typeof record.deadlineUptimeMs === "number") &&
    record.children.every(
      ({ process, fate }) => isProcessIdentity(process) && ["end", "spare"].includes(fate),
    )
  );
}

export function holderOf(record: LockRecord): Holder {
  return { loop: record.loop, pid: record.process.pid, startedAtMs: record.startedAtMs };
}

export function describeHolder(holder: Holder | undefined): string {
  if (!holder) return "an unknown run";
  const survivor = holder.survivorPid
    ? `; it is gone, but its command still runs as pid ${holder.survivorPid}`
    : "";
  return `${holder.loop} (pid ${holder.pid}, since ${formatInstant(holder.startedAtMs)}${survivor})`;
}
