import { statSync } from "node:fs";
import type { StateDirectory } from "./directory.ts";
import { isHeldHere, STALE_MS } from "./lock-held.ts";
import { type Holder, holderOf, LOCK_FOLDER, type LockRecord, readRecord } from "./lock-record.ts";
import { isSelf, liveness, maySignal, uptimeMs } from "./process.ts";

export type Standing =
  | { kind: "free" }
  | { kind: "held"; holder: Holder | undefined; overdue: boolean }
  /** Alive past its deadline, and ours to end. */
  | { kind: "stuck"; holder: Holder; record: LockRecord }
  | { kind: "abandoned"; cause: "dead" | "stale"; record: LockRecord | undefined };

/** Looks and changes nothing. Only inside the guard is "free" or "abandoned" still true afterwards. */
export function judgeLock(directory: StateDirectory): Standing {
  const record = readRecord(directory);
  const folder = directory.explaining(() => statSync(directory.path(LOCK_FOLDER), { throwIfNoEntry: false }));
  if (!folder) return { kind: "free" };
  // The folder and its record are made in one guarded step, so its maker died half-way.
  if (record === "missing") return { kind: "abandoned", cause: "dead", record: undefined };

  // Either way round, or a clock that was set back would keep a dead holder's lock fresh.
  const stale = Math.abs(Date.now() - folder.mtimeMs) > STALE_MS;
  if (record === "unreadable") return byFreshness(stale, undefined);

  const life = liveness(record.process);
  if (life === "foreign") return byFreshness(stale, record);

  const holder = holderOf(record);
  const overdue = record.deadlineUptimeMs !== undefined && uptimeMs() > record.deadlineUptimeMs;
  const ours = isSelf(record.process);
  const gone = life === "dead" || record.left || (ours && !isHeldHere(record.token));
  if (!gone) {
    if (overdue && !ours && maySignal(record.process)) return { kind: "stuck", holder, record };
    return { kind: "held", holder, overdue };
  }

  const survivor = record.children.find(
    (child) => liveness(child.process) !== "dead" && (child.fate === "spare" || !maySignal(child.process)),
  );
  if (survivor) return { kind: "held", holder: { ...holder, survivorPid: survivor.process.pid }, overdue };
  return { kind: "abandoned", cause: "dead", record };
}

function byFreshness(stale: boolean, record: LockRecord | undefined): Standing {
  if (stale) return { kind: "abandoned", cause: "stale", record };
  return { kind: "held", holder: record && holderOf(record), overdue: false };
}
