/** One process, for good: a pid alone is reused, and means something else in another namespace. */
export interface ProcessIdentity {
  pid: number;
  startTicks: number;
  bootId: string;
  /** The namespace in which `pid` has its meaning. */
  pidNamespace: string;
}
