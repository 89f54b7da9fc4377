import { setTimeout as sleep } from "node:timers/promises";
import { hasCode } from "../model/error.ts";
import { SECOND } from "../model/time.ts";
import type { StateDirectory } from "./directory.ts";
import { HeldLock, type Lock, type LockRequest } from "./lock-held.ts";
import { type Holder, holderOf, LOCK_FOLDER, type LockRecord } from "./lock-record.ts";
import { judgeLock, type Standing } from "./lock-standing.ts";
import { endProcess, liveness } from "./process.ts";
import { endGroup } from "./process-group.ts";

export type { Lock, LockRequest } from "./lock-held.ts";
export { describeHolder, type Holder } from "./lock-record.ts";

/** Says that the holder was ended, to whichever contender then wins. */
const ENDED_NOTE = "lock-ended.json";
const DEATH_WAIT_MS = 5 * SECOND;
const DEATH_POLL_MS = 10;

export interface Takeover {
  cause: "dead" | "stale" | "ended";
  holder: Holder | undefined;
}

export type Acquisition =
  | { kind: "acquired"; lock: Lock; takeover?: Takeover }
  | { kind: "busy"; holder: Holder | undefined; overdue: boolean };

/** Tries once. */
export async function acquireLock(directory: StateDirectory, request: LockRequest): Promise<Acquisition> {
  let standing = judgeLock(directory);
  let endedToken: string | undefined;
  if (standing.kind === "stuck") {
    // Outside the guard, since that may be where the holder froze.
    endedToken = standing.record.token;
    await endHolder(directory, standing.record);
    standing = judgeLock(directory);
  }
  return refusal(standing) ?? directory.guarded(() => take(directory, request, endedToken));
}

/** Whoever keeps the lock busy now. */
export function readHolder(directory: StateDirectory): Holder | undefined {
  const standing = judgeLock(directory);
  return "holder" in standing ? standing.holder : undefined;
}

function refusal(standing: Standing): Acquisition | undefined {
  if (!("holder" in standing)) return undefined;
  return { kind: "busy", holder: standing.holder, overdue: standing.kind === "stuck" || standing.overdue };
}

function take(directory: StateDirectory, request: LockRequest, endedToken: string | undefined): Acquisition {
  const standing = judgeLock(directory);
  if (standing.kind !== "abandoned") {
    return refusal(standing) ?? { kind: "acquired", lock: new HeldLock(directory, request) };
  }
  const { record } = standing;
  const ended = record && (record.token === endedToken || directory.read(ENDED_NOTE) === endedNote(record));
  for (const child of record?.children ?? []) if (child.fate === "end") endGroup(child.process);
  directory.remove(ENDED_NOTE);
  directory.remove(LOCK_FOLDER);
  return {
    kind: "acquired",
    lock: new HeldLock(directory, request),
    takeover: { cause: ended ? "ended" : standing.cause, holder: record && holderOf(record) },
  };
}

async function endHolder(directory: StateDirectory, record: LockRecord): Promise<void> {
  try {
    directory.write(ENDED_NOTE, endedNote(record));
  } catch (error) {
    if (!hasCode(error, "state-full")) throw error;
  }
  // Syncing the note took time, in which the holder may have finished or extended its run.
  const standing = judgeLock(directory);
  if (standing.kind !== "stuck" || standing.record.token !== record.token) return;
  endProcess(record.process);
  const untilMs = performance.now() + DEATH_WAIT_MS;
  while (liveness(record.process) === "alive" && performance.now() < untilMs) await sleep(DEATH_POLL_MS);
}

function endedNote({ token, deadlineUptimeMs }: LockRecord): string {
  return `${JSON.stringify({ v: 1, token, deadlineUptimeMs })}\n`;
}
