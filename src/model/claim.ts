import { formatInstant } from "./time.ts";

/** The right to change a service. It lasts no longer than the lease that it names. */
export interface Claim {
  lease: string;
  /** Unset: every service. */
  service?: string;
  /** Names, since two selectors can match one container. */
  containers: string[];
  /** A deploy keeps other runs away with it, also between its own repairs. */
  deploy?: boolean;
}

/** A run that has a lease. */
export interface Holder {
  lease: string;
  loop: string;
  pid: number;
  startedAtMs: number;
  /** Set where that heal is gone, and a command that it started keeps the lease. */
  survivorPid?: number;
  /** It is past its deadline, and cannot be ended from here. */
  overdue?: boolean;
}

export interface Lease {
  readonly token: string;
  /** A fresh look at the disk. */
  owned(): boolean;
  /** Sets the deadline to `runMs` from now, or to none. */
  extend(runMs: number | undefined): void;
  /**
   * Records a child that leads its own process group, and gives the function that forgets it. Should this
   * process die, the next run ends an "end" child, and the lease lasts for as long as a "spare" one runs.
   */
  adopt(pid: number, fate: "end" | "spare"): () => void;
  release(): void;
}

export interface Takeover {
  cause: "dead" | "stale" | "ended";
  holder?: Holder;
}

/** The leases of all runs on a host. */
export interface Leases {
  open(loop: string, runMs: number): Lease;
  /** Opens one unless a run of the same loop has one, whose holder it then gives. */
  openAlone(loop: string, runMs: number): Lease | Holder;
  /** Whoever has this lease. A dead holder still counts until `sweep` has ended its remedies. */
  holder(token: string): Holder | undefined;
  /** The holders that are alive, or whose deploy command is. */
  running(): Holder[];
  /** Ends holders that are past their deadline, and removes the leases of the dead. */
  sweep(): Promise<Takeover[]>;
}

export function describeHolder(holder: Holder | undefined): string {
  if (!holder) return "an unknown run";
  const survivor = holder.survivorPid
    ? `; it is gone, but its command still runs as pid ${holder.survivorPid}`
    : "";
  return `${holder.loop} (pid ${holder.pid}, since ${formatInstant(holder.startedAtMs)}${survivor})`;
}
