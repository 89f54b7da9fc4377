import type { Secret } from "./policy.ts";
import { MINUTE, SECOND } from "./time.ts";

export type ContainerStatus =
  "created" | "running" | "paused" | "restarting" | "exited" | "removing" | "dead";

/** What a selector looks at. Containers and their events both have it. */
export interface Labelled {
  name: string;
  labels: Record<string, string>;
}

export const HOST_NETWORK = "host";

/** Where a container is on one network. On the host's network, that is loopback. */
export interface Address {
  network: string;
  networkId: string;
  ip: string;
  gateway?: string;
}

export interface ContainerSummary extends Labelled {
  id: string;
  status: ContainerStatus;
  createdAtMs: number;
  imageId: string;
  /** The host's ports that it publishes. Only the list has them. */
  hostPorts?: number[];
  /** Id or name of the container whose network this one shares. */
  networkOwner?: string;
  /** Empty unless it runs. Inside another's network, an inspected container has that one's. */
  addresses: Address[];
  /** What the list says of its healthcheck. Unset without one, and unless it runs. */
  listedHealth?: string;
  /** The list shows that it runs, and has done so for two minutes or more. */
  upForMinutes?: boolean;
  /** What the list says of a container that has exited. */
  listedExitCode?: number;
  /** Where its writable mounts keep their data. Only the list has it. */
  writes?: string[];
}

export interface HealthProbe {
  startedAtMs: number;
  passed: boolean;
  output: string;
  /** Its program is missing, so it says nothing of the service. */
  couldNotRun?: boolean;
}

export interface Health {
  status: "starting" | "healthy" | "unhealthy";
  /** The last few, oldest first. */
  probes: HealthProbe[];
  retries: number;
  /** The longest that Docker can take to reach its first verdict. */
  needsMs: number;
  startPeriodMs?: number;
  /** When its probes began to fail without a break, at the latest. */
  failingSinceMs?: number;
  /** How to run it now, without waiting for Docker. */
  check?: { command: string[]; timeoutMs: number };
}

export interface PublishedPort {
  hostIp: string;
  hostPort: number;
  containerPort: number;
  protocol: string;
  /** False for a port that Docker picks anew at every start. */
  fixed: boolean;
}

export interface RestartPolicy {
  name: string;
  maxRetries: number;
}

export interface Mount {
  type: string;
  /** A volume's name, or a path on the host. */
  source: string;
  target: string;
  writable: boolean;
  /** How to ask the engine for it again. */
  request: string | object;
}

/** Times are on heal's clock, whatever the engine's says. */
export interface Container extends ContainerSummary {
  imageName: string;
  /** Names one stretch of running: it changes with every start. */
  run: string;
  /** Names one way of being down: it changes with every exit and failed start. */
  exit: string;
  startedAtMs?: number;
  finishedAtMs?: number;
  exitCode: number;
  startError: string;
  oomKilled: boolean;
  restartCount: number;
  restartPolicy: RestartPolicy;
  stopSignal: number;
  stopTimeoutMs: number;
  /** The timeout that it was created with, if any. */
  ownStopTimeoutS?: number;
  /** From Docker 29 on, the engine may have any default for a container with no timeout of its own. */
  engineHidesStopTimeout?: boolean;
  /** Podman shows a stop as a state, where Docker has events. */
  stopping?: boolean;
  /** Set on Podman, whose events do not show stops. `unknown` where its own API does not either. */
  stoppedByUser?: boolean | "unknown";
  /** From the label `autoheal.stop.timeout`, which overrides the container's own for a restart. */
  restartTimeoutS?: number;
  health?: Health;
  ports: PublishedPort[];
  /** The TCP ports that its image or its configuration declares. */
  exposedPorts: number[];
  /** Set where it runs outside the network that it was made for. `rejoins`: a start would connect it again. */
  lostNetwork?: { name: string; rejoins: boolean };
  /** Its first process, as the engine's host numbers it. */
  pid?: number;
  mounts: Mount[];
  tty: boolean;
  /** In cores. */
  cpuLimit?: number;
  /** Its log file on the engine's host. */
  logPath?: string;
  /** The values of its secret variables. Never stored. */
  secrets: Secret[];
}

export interface EngineEvent extends Labelled {
  action: string;
  containerId: string;
  atMs: number;
  signal?: number;
}

export interface EventHistory {
  events: EngineEvent[];
  /** The engine has forgotten what came before this. */
  completeSinceMs: number;
}

/** One look at the engine. */
export interface Snapshot {
  atMs: number;
  listed: ContainerSummary[];
  /** The containers that were asked for, by id. */
  inspected: Map<string, Container>;
  /** Why the engine would not describe a container, by id. */
  unreadable: Map<string, string>;
  history: EventHistory;
  /** Read only while a container is down, and unset where the engine does not tell. */
  engineStartedAtMs?: number;
}

/** Whether a name, an id or a short id means this container. */
export function refersTo(reference: string, { id, name }: Pick<ContainerSummary, "id" | "name">): boolean {
  return reference === name || (/^[0-9a-f]{12,}$/.test(reference) && id.startsWith(reference));
}

const LONGEST_LIKELY_DEFAULT_MS = 5 * MINUTE;

/** How long the engine may wait for this container when heal stops or restarts it. */
export function longestOwnStopMs({
  stopTimeoutMs,
  ownStopTimeoutS,
  engineHidesStopTimeout,
}: Container): number {
  const unlessSetMs = engineHidesStopTimeout ? LONGEST_LIKELY_DEFAULT_MS : 0;
  return Math.max(stopTimeoutMs, ownStopTimeoutS === undefined ? unlessSetMs : ownStopTimeoutS * SECOND);
}
