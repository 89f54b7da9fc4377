import { setTimeout as sleep } from "node:timers/promises";
import type { Holder, Lease, Leases, Takeover } from "../model/claim.ts";
import { hasCode } from "../model/error.ts";
import { SECOND } from "../model/time.ts";
import type { StateDirectory } from "./directory.ts";
import { FileLease } from "./lease.ts";
import {
  judgeLease,
  type LeaseRecord,
  leaseFile,
  leaseTokens,
  removeLease,
  runningHolders,
} from "./lease-record.ts";
import { endProcess, liveness } from "./process.ts";
import { endGroup } from "./process-group.ts";

const DEATH_WAIT_MS = 5 * SECOND;
const DEATH_POLL_MS = 10;

export class FileLeases implements Leases {
  constructor(private readonly directory: StateDirectory) {}

  open(loop: string, runMs: number): Lease {
    return new FileLease(this.directory, loop, runMs);
  }

  openAlone(loop: string, runMs: number): Lease | Holder {
    const rival = (): Holder | undefined => this.running().find((each) => each.loop === loop);
    // The first look needs no lock, in which the rival may be frozen. The second is the one that counts.
    return rival() ?? this.directory.guarded(() => rival() ?? this.open(loop, runMs));
  }

  holder(token: string): Holder | undefined {
    return judgeLease(this.directory, token)?.holder;
  }

  running(): Holder[] {
    return runningHolders(this.directory);
  }

  async sweep(): Promise<Takeover[]> {
    const takeovers: Takeover[] = [];
    for (const token of leaseTokens(this.directory)) {
      const found = judgeLease(this.directory, token);
      // Outside the lock, since that may be where the holder froze.
      if (found?.kind === "stuck") await this.end(found.record);
      if (judgeLease(this.directory, token)?.kind === "abandoned")
        takeovers.push(...this.directory.guarded(() => this.clear(token, found?.kind === "stuck")));
    }
    return takeovers;
  }

  private clear(token: string, endedHere: boolean): Takeover[] {
    const standing = judgeLease(this.directory, token);
    if (standing?.kind !== "abandoned") return [];
    const { record, holder, cause } = standing;
    const ended = endedHere || (record && this.directory.read(leaseFile(token, "ended")) === noteOf(record));
    for (const child of record?.children ?? []) if (child.fate === "end") endGroup(child.process);
    removeLease(this.directory, token);
    return [{ cause: ended ? "ended" : cause, holder: record && holder }];
  }

  /** The note tells whichever run then clears the lease that its holder was ended. */
  private async end(record: LeaseRecord): Promise<void> {
    const note = leaseFile(record.token, "ended");
    try {
      this.directory.write(note, noteOf(record));
    } catch (error) {
      if (!hasCode(error, "state-full")) throw error;
    }
    // Syncing the note took time, in which the holder may have finished or extended its run.
    const standing = judgeLease(this.directory, record.token);
    if (!standing) this.directory.remove(note);
    if (standing?.kind !== "stuck") return;
    endProcess(record.process);
    const untilMs = performance.now() + DEATH_WAIT_MS;
    while (liveness(record.process) === "alive" && performance.now() < untilMs) await sleep(DEATH_POLL_MS);
  }
}

function noteOf({ deadlineUptimeMs }: LeaseRecord): string {
  return `${JSON.stringify({ v: 1, deadlineUptimeMs })}\n`;
}
