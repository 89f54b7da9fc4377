import { statSync } from "node:fs";
import type { Holder } from "../model/claim.ts";
import type { ProcessIdentity } from "../model/process.ts";
import { SECOND } from "../model/time.ts";
import type { StateDirectory } from "./directory.ts";
import { isProcessIdentity, isSelf, liveness, maySignal, uptimeMs } from "./process.ts";

export const STALE_MS = 30 * SECOND;
const FOLDER = "leases";

export interface Child {
  process: ProcessIdentity;
  fate: "end" | "spare";
}

export interface LeaseRecord {
  v: 1;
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

export type Standing =
  | { kind: "held"; holder: Holder }
  /** Alive past its deadline, and ours to end. */
  | { kind: "stuck"; holder: Holder; record: LeaseRecord }
  | { kind: "abandoned"; holder: Holder; cause: "dead" | "stale"; record?: LeaseRecord };

/** The tokens that this process has opened and not released. */
export const heldHere = new Set<string>();

/** `json` is the record, `lock` the folder that proper-lockfile keeps fresh, `ended` the note of a takeover. */
export function leaseFile(token: string, kind: "json" | "lock" | "ended"): string {
  return `${FOLDER}/${token}.${kind}`;
}

export function leaseTokens(directory: StateDirectory): string[] {
  return directory.list(FOLDER).flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? []);
}

export function writeLease(directory: StateDirectory, record: LeaseRecord): void {
  directory.write(leaseFile(record.token, "json"), `${JSON.stringify(record)}\n`);
}

/** The record goes last, so that a death halfway leaves a lease that the next sweep finds. */
export function removeLease(directory: StateDirectory, token: string): void {
  for (const kind of ["lock", "ended", "json"] as const) directory.remove(leaseFile(token, kind));
}

export function readLease(directory: StateDirectory, token: string): LeaseRecord | "missing" | "unreadable" {
  const text = directory.read(leaseFile(token, "json"));
  if (text === undefined) return "missing";
  try {
    const record: LeaseRecord = JSON.parse(text);
    return isSound(record) ? record : "unreadable";
  } catch {
    return "unreadable";
  }
}

/** Looks and changes nothing. Unset for a lease that does not exist. */
export function judgeLease(directory: StateDirectory, token: string): Standing | undefined {
  const record = readLease(directory, token);
  if (record === "missing") return undefined;
  if (record === "unreadable")
    return byFreshness(directory, { lease: token, loop: "an unknown run", pid: 0, startedAtMs: 0 });

  const holder = {
    lease: token,
    loop: record.loop,
    pid: record.process.pid,
    startedAtMs: record.startedAtMs,
  };
  const life = liveness(record.process);
  if (life === "foreign") return byFreshness(directory, holder, record);

  const overdue = record.deadlineUptimeMs !== undefined && uptimeMs() > record.deadlineUptimeMs;
  const ours = isSelf(record.process);
  if (life === "alive" && !record.left && (!ours || heldHere.has(token))) {
    const standing = { holder: { ...holder, overdue }, record };
    return { ...standing, kind: overdue && !ours && maySignal(record.process) ? "stuck" : "held" };
  }
  const survivor = record.children.find(
    (child) => liveness(child.process) !== "dead" && (child.fate === "spare" || !maySignal(child.process)),
  );
  return survivor
    ? { kind: "held", holder: { ...holder, overdue, survivorPid: survivor.process.pid } }
    : { kind: "abandoned", holder, cause: "dead", record };
}

/** The runs that are alive, or whose deploy command is. */
export function runningHolders(directory: StateDirectory): Holder[] {
  return leaseTokens(directory).flatMap((token) => {
    const standing = judgeLease(directory, token);
    return standing && standing.kind !== "abandoned" ? [standing.holder] : [];
  });
}

/** A holder in another PID namespace shows its life only by refreshing its lease. */
function byFreshness(directory: StateDirectory, holder: Holder, record?: LeaseRecord): Standing {
  const isFresh = (kind: "json" | "lock"): boolean => {
    const path = directory.path(leaseFile(holder.lease, kind));
    const file = directory.explaining(() => statSync(path, { throwIfNoEntry: false }));
    // Either way round, or a clock that was set back would keep a dead holder's lease fresh.
    return file !== undefined && Math.abs(Date.now() - file.mtimeMs) <= STALE_MS;
  };
  return isFresh("lock") || isFresh("json")
    ? { kind: "held", holder }
    : { kind: "abandoned", holder, cause: "stale", record };
}

function isSound(record: LeaseRecord): boolean {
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
