import { randomUUID } from "node:crypto";
import lockfile from "proper-lockfile";
import type { Lease } from "../model/claim.ts";
import { hasCode } from "../model/error.ts";
import { SECOND } from "../model/time.ts";
import type { StateDirectory } from "./directory.ts";
import { accessOf, ensureFolder } from "./directory-files.ts";
import {
  type Child,
  heldHere,
  type LeaseRecord,
  leaseFile,
  readLease,
  removeLease,
  STALE_MS,
  writeLease,
} from "./lease-record.ts";
import { identify, identifySelf, liveness, uptimeMs } from "./process.ts";

const REFRESH_MS = 5 * SECOND;

/** One run's proof of life, which its claims name. */
export class FileLease implements Lease {
  readonly token = randomUUID();
  private record: LeaseRecord;
  private stopRefreshing?: () => void;

  constructor(
    private readonly directory: StateDirectory,
    loop: string,
    runMs: number,
  ) {
    this.record = {
      v: 1,
      token: this.token,
      loop,
      process: identifySelf(),
      startedAtMs: Date.now(),
      deadlineUptimeMs: deadlineIn(runMs),
      children: [],
    };
    writeLease(directory, this.record);
    heldHere.add(this.token);
    try {
      directory.withRoom(() => this.keepFresh());
    } catch (error) {
      this.release();
      throw error;
    }
  }

  owned(): boolean {
    return heldHere.has(this.token) && readLease(this.directory, this.token) !== "missing";
  }

  extend(runMs: number | undefined): void {
    this.update({ deadlineUptimeMs: deadlineIn(runMs) });
  }

  adopt(pid: number, fate: Child["fate"]): () => void {
    const process = identify(pid);
    if (!process) return () => {};
    const child = { process, fate };
    this.update({ children: [...this.record.children, child] });
    return () => {
      try {
        this.update({ children: this.record.children.filter((other) => other !== child) });
      } catch (error) {
        // A finished child on the record is harmless, and the next write drops it.
        if (!hasCode(error, "state-busy", "state-full", "state-unusable")) throw error;
      }
    };
  }

  release(): void {
    const children = this.record.children.filter((child) => liveness(child.process) === "alive");
    try {
      this.directory.explaining(() => this.stopRefreshing?.());
      if (children.length > 0) this.update({ children, left: true });
      else removeLease(this.directory, this.token);
    } finally {
      this.stopRefreshing = undefined;
      heldHere.delete(this.token);
    }
  }

  /** Under the lock, so that a lease that another run has just removed is not written back. */
  private update(change: Partial<LeaseRecord>): void {
    this.record = { ...this.record, ...change };
    this.directory.guarded(() => {
      if (this.owned()) writeLease(this.directory, this.record);
    });
  }

  /** The path is this lease's own, so proper-lockfile never has to pick a winner, which it cannot do safely. */
  private keepFresh(): void {
    const path = this.directory.path(leaseFile(this.token, "lock"));
    this.stopRefreshing = lockfile.lockSync(path, {
      lockfilePath: path,
      realpath: false,
      stale: STALE_MS,
      update: REFRESH_MS,
      // Whether the lease is lost is for `owned` to say.
      onCompromised: () => {
        this.stopRefreshing = undefined;
      },
    });
    ensureFolder(path, accessOf(this.directory.root));
  }
}

function deadlineIn(runMs: number | undefined): number | undefined {
  return runMs !== undefined && Number.isFinite(runMs) ? uptimeMs() + runMs : undefined;
}
