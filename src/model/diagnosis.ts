import type { DirectCheck } from "./check.ts";
import type { Container, Mount } from "./container.ts";

export type Fault =
  | "down"
  | "missing"
  | "crash-loop"
  | "unhealthy"
  | "http"
  | "page"
  /** Up, but not getting anywhere. */
  | "degraded"
  | "network-cut"
  /** The way to a sound container is broken: a dead proxy, an expired certificate. */
  | "path"
  /** A proxy does not reach a service that answers at its own address. */
  | "upstream"
  /** Compose asks for its restart, since heal has restarted what it depends on. */
  | "restart-due"
  /** It passes, but has to go back to an earlier release: with a service that did, or on a person's word. */
  | "unwanted"
  /** A repair might undo what a person wanted. */
  | "ambiguous";

export type Hold = "stopped" | "stopping" | "frozen" | "deploy";

export interface Failing {
  kind: "failing";
  fault: Fault;
  reason: string;
  targets: Container[];
  /** When it began, where only another service's checks show it. */
  sinceMs?: number;
  /** It is down through no fault of its own: the engine restarted. */
  interrupted?: boolean;
  /** The ids of targets that Compose has yet to give their inline configs, secrets or hooks. */
  unprepared?: string[];
  /** The port that took no connection. */
  closedPort?: number;
  /** The proxy that the broken path goes through. */
  via?: string;
  /** Another upstream of this proxy that is down. A restart could then take down what the proxy still serves. */
  absent?: string;
  /** Earlier tries prove nothing, since the address that they were for has moved again. */
  triesFromMs?: number;
  /** What counts against the service itself if the proxy's repairs cure nothing. */
  onward?: Failing;
  /** A proxy seems to keep an address that has moved, which waiting does not mend. */
  stale?: boolean;
  /** Set by the slow pass: which finding this is, and the remedies that the policy names for it. */
  finding?: { key: string; try: string[] };
}

export type Diagnosis =
  /** `partly`: the replicas that run pass, and an operator has stopped the others. */
  | { kind: "healthy"; reason: string; partly?: boolean }
  /** `passing`: it may be over by the next look. */
  | { kind: "unknown"; reason: string; passing?: boolean }
  | { kind: "starting"; reason: string }
  /** A check fails, but not yet for longer than `tolerate`. */
  | { kind: "suspect"; fault: Fault; reason: string; untilMs: number; via?: string }
  | { kind: "held"; hold: Hold; reason: string }
  | Failing;

export interface ProbeResult {
  kind: "url" | DirectCheck["kind"];
  /** Set for a direct check. */
  containerId?: string;
  /** `starting`: a store says that it is loading or recovering. */
  verdict: "pass" | "fail" | "unknown" | "starting";
  /** How far the request got. */
  stage: "lookup" | "connect" | "tls" | "response";
  detail: string;
  /** Unset for a check that uses none. */
  port?: number;
  /** The HTTP status, if one came. */
  status?: number;
  timedOut?: boolean;
  /** It timed out at a proxy that leaves unanswered even what it would refuse by itself. */
  proxyHangs?: boolean;
  sentAtMs: number;
  tookMs: number;
}

/** Why a container is down. */
export interface Ending {
  cause: "crash" | "interrupted" | "stopped" | "completed" | "undecided";
  reason: string;
}

/** `clean`: with 0, after running for a while. */
export interface Exit {
  atMs: number;
  clean: boolean;
}

/** What earlier looks saw of one run of one container. The engine itself soon forgets. */
export interface ContainerHistory {
  run: string;
  seenAtMs: number;
  /** When this run began, or its container was created if it never started. Unlike the engine's date, never in the future. */
  sinceMs?: number;
  /** When this run was last seen running. */
  runningAtMs?: number;
  restartCount: number;
  /** The latest restarts by Docker's restart policy. */
  restartsAtMs: number[];
  /** The latest exits before those restarts, as far as they were seen. */
  exits?: Exit[];
  pausedAtMs?: number;
  stopSignalAtMs?: number;
  /** The same moment, but never in the future. */
  stoppingSinceMs?: number;
  /** It was sent another signal, such as a reload, after which Docker no longer restarts it. */
  signalled?: boolean;
  ending?: Ending & { exit: string };
  /** Its Compose project, and whether it is a stand-in: a removed container no longer tells. */
  project?: string;
  standIn?: boolean;
  /** Why Compose did not start it. */
  heldBack?: string;
  /** Set once its service has lost it. `forced` is `rm -f`. */
  removal?: { atMs: number; forced: boolean; byDeploy?: boolean };
}

/** Where a service keeps its data, and who else writes there. */
export interface DataHistory {
  locations: string[];
  /** The containers that share it by right. Unset until heal has seen the service run. */
  sharers?: string[];
  /** Since when each other writer has run beside it. */
  newcomers?: Record<string, number>;
}

/** What earlier looks saw of one service. */
export interface ServiceHistory {
  /** By container id. Unset until the service has had a container. */
  sightings?: Record<string, ContainerHistory>;
  missingSinceMs?: number;
  failingSinceMs?: number;
  passedAtMs?: number;
  /** heal's own checks have passed since then, which may be well before Docker's healthcheck does. */
  answersSinceMs?: number;
  failedAtMs?: number;
  /** When its checks last really ran and passed. Docker's verdict may be older than the look. */
  provenAtMs?: number;
  /** When it last passed after a failure. */
  recoveredAtMs?: number;
  /** The release that has passed last. */
  passedRelease?: string;
  /** Since when a start has been giving wrong answers, as opposed to none. */
  wrongSinceMs?: number;
  /** A good release of it gave wrong answers while it started. */
  warmsUp?: boolean;
  /** Since when its URL has been failing at its proxy. */
  pathSinceMs?: number;
  /** Where its URL was last found to fail: at which of its proxies, or at the service itself. */
  pathVia?: string;
  /** Its proxy, kept for when that is down and publishes no port. */
  proxy?: string;
  /** The last `depends_on` label that named anything: `compose up --no-deps` leaves it empty. */
  dependsOn?: string;
  addresses?: string;
  movedAtMs?: number;
  /** When the restart began with which heal last cured it. */
  restartedAtMs?: number;
  /** When it was cured as the first of a mass failure. */
  canaryCuredAtMs?: number;
  /** A page failed when it was last judged, also where a pause let no incident open. */
  pageFailed?: boolean;
  /** When a command of heal's ran on the host, whose `docker stop` looks like an operator's. */
  hostCommand?: { fromMs: number; untilMs: number };
  /** When a deploy command of heal's ran, whose `compose down` is no operator's. */
  deploy?: { fromMs: number; untilMs: number };
  data?: DataHistory;
  /** Swarm or Kubernetes, if its containers were theirs. */
  orchestrator?: string;
  /** What a rollback has to match, kept for when the container is gone. */
  lastRan?: { schema?: string; mounts: Mount[] };
  /** A remedy ran or a dependency came back: older evidence no longer counts. */
  graceFromMs?: number;
  /** Since when it has been failing while something that it depends on was down. */
  waitingSinceMs?: number;
  /** The service whose cure its repair waits for. */
  waitingFor?: string;
}

/** There are checks, and none has failed or is undecided. */
export function allPass(results: Pick<ProbeResult, "verdict">[]): boolean {
  return results.length > 0 && results.every(({ verdict }) => verdict === "pass");
}
