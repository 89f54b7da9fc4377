import { randomUUID } from "node:crypto";
import { closeSync, constants, futimesSync, mkdirSync, openSync } from "node:fs";
import lockfile from "proper-lockfile";
import { hasCode } from "../model/error.ts";
import { SECOND } from "../model/time.ts";
import type { StateDirectory } from "./directory.ts";
import { type Child, LOCK_FOLDER, type LockRecord, readRecord, writeRecord } from "./lock-record.ts";
import { identify, identifySelf, liveness, uptimeMs } from "./process.ts";

export const STALE_MS = 30 * SECOND;
const REFRESH_MS = 5 * SECOND;
/** Short, since a lock that is left behind is taken over at once anyway. */
const EXIT_WAIT_MS = 2 * SECOND;

export interface LockRequest {
  loop: string;
  runMs: number;
}

export interface Lock {
  /** A fresh look at the disk. */
  owned(): boolean;
  /** Sets the deadline to `runMs` from now, or to none. */
  extend(runMs: number | undefined): void;
  /**
   * Records a child that leads its own process group, and gives the function that forgets it. Should this
   * process die, the next holder ends an "end" child, and nobody gets the lock while a "spare" one runs.
   */
  adopt(pid: number, fate: "end" | "spare"): () => void;
  release(): void;
}

const tokensHeldHere = new Set<string>();

export function isHeldHere(token: string): boolean {
  return tokensHeldHere.has(token);
}

/** One acquisition, from its making to its release. */
export class HeldLock implements Lock {
  readonly #directory: StateDirectory;
  #record: LockRecord;
  /** Our own lock folder: a refresh through it can never touch a successor's. */
  #folder: number | undefined;
  #refreshedAt = new Date();
  #unlock: (() => void) | undefined;

  /** Takes the lock. Call it inside the guard, with no lock folder in the way. */
  constructor(directory: StateDirectory, request: LockRequest) {
    this.#directory = directory;
    this.#record = {
      v: 1,
      token: randomUUID(),
      loop: request.loop,
      process: identifySelf(),
      startedAtMs: Date.now(),
      deadlineUptimeMs: deadlineIn(request.runMs),
      children: [],
    };
    try {
      this.#unlock = directory.withRoom(() => this.#lock());
      writeRecord(directory, this.#record);
    } catch (error) {
      this.#stop();
      if (this.#unlock) directory.remove(LOCK_FOLDER);
      throw error;
    }
    tokensHeldHere.add(this.#record.token);
  }

  owned(): boolean {
    if (!isHeldHere(this.#record.token)) return false;
    const found = readRecord(this.#directory);
    return typeof found === "object" && found.token === this.#record.token;
  }

  extend(runMs: number | undefined): void {
    this.#update({ deadlineUptimeMs: deadlineIn(runMs) });
  }

  adopt(pid: number, fate: Child["fate"]): () => void {
    const process = identify(pid);
    if (!process) return () => {};
    const child = { process, fate };
    this.#update({ children: [...this.#record.children, child] });
    return () => {
      try {
        this.#update({ children: this.#record.children.filter((other) => other !== child) });
      } catch (error) {
        // A finished child on the record is harmless, and the next write drops it.
        if (!hasCode(error, "state-busy", "state-full", "state-unusable")) throw error;
      }
    };
  }

  release(): void {
    this.#letGo();
  }

  #letGo(waitMs?: number): void {
    try {
      this.#ifOwned(() => {
        const children = this.#record.children.filter((child) => liveness(child.process) === "alive");
        if (children.length > 0) writeRecord(this.#directory, { ...this.#record, children, left: true });
        else this.#directory.remove(LOCK_FOLDER);
      }, waitMs);
    } finally {
      this.#stop();
    }
  }

  #update(change: Partial<LockRecord>): void {
    this.#record = { ...this.#record, ...change };
    this.#ifOwned(() => writeRecord(this.#directory, this.#record));
  }

  /** The first look spares a displaced holder the wait; the second is the one that counts. */
  #ifOwned(work: () => void, waitMs?: number): void {
    if (!this.owned()) return;
    this.#directory.guarded(() => {
      if (this.owned()) work();
    }, waitMs);
  }

  #stop(): void {
    tokensHeldHere.delete(this.#record.token);
    if (this.#folder === undefined) return;
    closeSync(this.#folder);
    this.#folder = undefined;
    this.#unlock?.();
  }

  /** proper-lockfile makes the folder, keeps it fresh and frees it at exit, through calls that check whose it is. */
  #lock(): () => void {
    // It keeps one entry for each name, and a lost lock must not share its successor's.
    return lockfile.lockSync(this.#directory.path(this.#record.token), {
      lockfilePath: this.#directory.path(LOCK_FOLDER),
      realpath: false,
      stale: STALE_MS,
      update: REFRESH_MS,
      // It has stopped refreshing. Whether the lock is lost is for `owned` to say.
      onCompromised: () => {
        this.#unlock = undefined;
      },
      fs: {
        mkdirSync: (path: string) => {
          mkdirSync(path, 0o700);
          this.#folder = openSync(path, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
        },
        // Writing the record moves the real mtime, which it would take for a theft.
        statSync: () => ({ mtime: this.#refreshedAt }),
        utimesSync: (_path: string, atime: Date, mtime: Date) => {
          const taken = isHeldHere(this.#record.token);
          if (this.#folder === undefined || (taken && !this.owned())) return;
          futimesSync(this.#folder, atime, mtime);
          this.#refreshedAt = mtime;
        },
        rmdirSync: () => this.#letGo(EXIT_WAIT_MS),
      },
    });
  }
}

function deadlineIn(runMs: number | undefined): number | undefined {
  return runMs !== undefined && Number.isFinite(runMs) ? uptimeMs() + runMs : undefined;
}
