import type { Claim, Holder, Lease, Leases } from "../model/claim.ts";
import type { State } from "../model/state.ts";

export type Wanted = Omit<Claim, "lease">;

/** The run that is changing this service now, for commands that only look. */
export function claimant(
  { claims }: State,
  service: string,
  all: Pick<Leases, "running">,
): Holder | undefined {
  const leases = claims.filter((claim) => (claim.service ?? service) === service).map(({ lease }) => lease);
  return leases.length > 0 ? all.running().find(({ lease }) => leases.includes(lease)) : undefined;
}

/** One run's claims. They are taken and dropped inside a change of the state, and so under the lock. */
export class Claims {
  private readonly taken = new Set<string | undefined>();

  private readonly keepsLease: boolean;

  constructor(
    private readonly leases: Leases,
    private readonly run: { loop: string; runMs: number },
    /** A pass has one from its start. The daemon opens one only while it has a claim. */
    private current?: Lease,
  ) {
    this.keepsLease = current !== undefined;
  }

  get lease(): Lease {
    this.current ??= this.leases.open(this.run.loop, this.run.runMs);
    return this.current;
  }

  /** Whoever has this service, or one of its containers. That may be this very run, for another service. */
  rival({ claims }: State, wanted: Wanted): Holder | undefined {
    for (const claim of claims) {
      const holder = this.conflicts(claim, wanted) ? this.leases.holder(claim.lease) : undefined;
      if (holder) return holder;
    }
    return undefined;
  }

  /** Whether any run, this one included, is changing a service now. */
  anyHeld({ claims }: State): boolean {
    return claims.some(({ lease }) => this.leases.holder(lease));
  }

  isOwn({ lease }: Holder): boolean {
    return lease === this.current?.token;
  }

  has(service: string | undefined): boolean {
    return this.taken.has(service);
  }

  /** Another run has taken this one for dead, and may be at work in its place. */
  get lost(): boolean {
    return this.current?.owned() === false;
  }

  take(state: State, wanted: Wanted): void {
    // The daemon's repairs may overlap for longer than any one of them is allowed to take.
    if (!this.keepsLease) this.current?.extend(this.run.runMs);
    const { token } = this.lease;
    const live = new Set(
      [...new Set(state.claims.map(({ lease }) => lease))].filter((each) => this.leases.holder(each)),
    );
    const isReplaced = (claim: Claim): boolean => this.isSame(claim, wanted.service, wanted.deploy);
    state.claims = [
      ...state.claims.filter((claim) => live.has(claim.lease) && !isReplaced(claim)),
      { ...wanted, lease: token },
    ];
    if (!wanted.deploy) this.taken.add(wanted.service);
  }

  drop(state: State, service: string | undefined, deploy?: boolean): void {
    state.claims = state.claims.filter((claim) => !this.isSame(claim, service, deploy));
    if (!deploy) this.abandon(service);
  }

  /** For when the state cannot be written. The claim stays in it, and ends with the lease. */
  abandon(service: string | undefined): void {
    this.taken.delete(service);
    if (this.taken.size === 0 && !this.keepsLease) this.releaseAll();
  }

  /** Claims that name a lease that is gone are void, so this needs no write of the state. */
  releaseAll(): void {
    const lease = this.current;
    this.current = undefined;
    this.taken.clear();
    lease?.release();
  }

  private isSame(claim: Claim, service: string | undefined, deploy: boolean | undefined): boolean {
    return claim.lease === this.current?.token && claim.service === service && !claim.deploy === !deploy;
  }

  private conflicts(claim: Claim, { service, containers }: Wanted): boolean {
    const sharesContainer = claim.containers.some((name) => containers.includes(name));
    if (claim.lease === this.current?.token)
      return !claim.deploy && claim.service !== service && sharesContainer;
    return (
      claim.service === undefined || service === undefined || claim.service === service || sharesContainer
    );
  }
}
