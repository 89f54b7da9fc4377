/** One process, for good: a pid alone is reused, and means something else in another namespace. */
export interface ProcessIdentity {
  pid: number;
  startTicks: number;
  bootId: string;
  /** The namespace in which `pid` has its meaning. */
  pidNamespace: string;
}

/** How the daemon stands, and when it last showed that it lives. `silent`: frozen, or dead in another container. */
export interface DaemonSign {
  state: "running" | "silent" | "dead" | "stopped";
  atMs: number;
}
