import { Agent as HttpAgent, type IncomingMessage } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { json } from "node:stream/consumers";
import Dockerode from "dockerode";
import { HealError, messageOf, systemCode } from "../model/error.ts";
import { oneLine } from "../model/text.ts";
import { formatSpan, SECOND } from "../model/time.ts";
import type { Endpoint } from "./endpoint.ts";
import { SocketActivation } from "./socket-activation.ts";
import { staleSocket } from "./stale-socket.ts";

const OLDEST_API = 41;
const NEWEST_API = 56;
const DOCKER_29_API = 52;
const READ_TIMEOUT_MS = 10 * SECOND;
// The Date header has whole seconds, so a smaller difference between the clocks cannot be seen.
const VISIBLE_SKEW_MS = 1500;

export interface Session {
  docker: Dockerode;
  /** The engine's clock minus ours. */
  skewMs: number;
  platform: string;
  /** Its major version, where the engine is Podman. */
  podman?: number;
  /** It may have a default stop timeout of its own, which no call shows. */
  hidesStopTimeout: boolean;
}

export interface CallOptions {
  /** Completes "could not ...". */
  what: string;
  /** The socket proxy's switches that the call needs. */
  needs: string;
  timeoutMs?: number;
  /** Reuse a connection. Only for reads in bulk: a write on a dead connection has no known outcome. */
  pooled?: boolean;
}

/** The engine answered with an error status. */
class EngineRefusal extends HealError {
  constructor(
    readonly status: number,
    problem: string,
  ) {
    super("engine-refused", problem, "Look at the engine's log: journalctl -u docker");
  }
}

export function refusedWith(error: unknown, ...statuses: number[]): boolean {
  return error instanceof EngineRefusal && statuses.includes(error.status);
}

/** Nothing, where the engine answers with this status. */
export function unless<T>(status: number, call: Promise<T>): Promise<T | undefined> {
  return call.catch((error) => {
    if (!refusedWith(error, status)) throw error;
    return undefined;
  });
}

export function streamFrom(
  docker: Dockerode,
  path: string,
  options?: object,
  method = "GET",
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = { path, options, method, isStream: true, statusCodes: { 200: true } };
    docker.modem.dial(request, (error, result) =>
      error ? reject(error) : resolve(result as IncomingMessage),
    );
  });
}

interface VersionReply {
  ApiVersion: string;
  MinAPIVersion?: string;
  Os: string;
  Arch: string;
  Components?: { Name: string; Version: string }[];
}

/** Gives every engine call an agreed API version, a deadline and an error that explains itself. */
export class Connection {
  private sessions?: Promise<{ pooled: Session; single: Session }>;
  private readonly activation?: SocketActivation;

  constructor(
    readonly endpoint: Endpoint,
    private readonly readTimeoutMs = READ_TIMEOUT_MS,
  ) {
    this.activation = "socketPath" in endpoint ? new SocketActivation(endpoint.socketPath) : undefined;
  }

  async call<T>(options: CallOptions, request: (session: Session) => Promise<T>): Promise<T> {
    try {
      this.sessions ??= this.negotiate();
      const { pooled, single } = await this.sessions;
      return await this.bounded(options, () => request(options.pooled ? pooled : single));
    } catch (error) {
      // The engine that comes back may be another version.
      if (!(error instanceof EngineRefusal)) this.sessions = undefined;
      throw error;
    }
  }

  private async negotiate(): Promise<{ pooled: Session; single: Session }> {
    const reply = await this.bounded({ what: "read its version", needs: "VERSION=1" }, async () => {
      const response = await streamFrom(this.client(false), "/version");
      const skewMs = Date.parse(response.headers.date ?? "") + SECOND / 2 - Date.now();
      const version = (await json(response)) as VersionReply;
      return { ...version, newest: minorOf(version.ApiVersion), skewMs };
    });
    if (!(reply.newest >= OLDEST_API)) {
      throw new HealError(
        "engine-unreachable",
        `The Docker engine at ${this.endpoint.shown} speaks API ${reply.ApiVersion}, and heal needs 1.${OLDEST_API}.`,
        "Upgrade to Docker 20.10 or later.",
      );
    }
    const version = `v1.${Math.max(Math.min(reply.newest, NEWEST_API), minorOf(reply.MinAPIVersion ?? "1.0"))}`;
    const podman = reply.Components?.find(({ Name }) => /podman/i.test(Name));
    const session = (keepAlive: boolean): Session => ({
      docker: this.client(keepAlive, version),
      skewMs: Math.abs(reply.skewMs) > VISIBLE_SKEW_MS ? reply.skewMs : 0,
      platform: `${reply.Os}/${reply.Arch}`,
      podman: podman && (Number.parseInt(podman.Version, 10) || 1),
      hidesStopTimeout: !podman && reply.newest >= DOCKER_29_API,
    });
    return { pooled: session(true), single: session(false) };
  }

  private client(keepAlive: boolean, version?: string): Dockerode {
    const { endpoint } = this;
    const tls = "host" in endpoint ? endpoint.tls : undefined;
    const pool = { keepAlive, timeout: keepAlive ? 2 * SECOND : undefined };
    return clientWith({
      socketPath: "socketPath" in endpoint ? endpoint.socketPath : undefined,
      host: "host" in endpoint ? endpoint.host : undefined,
      port: "host" in endpoint ? endpoint.port : undefined,
      protocol: tls ? "https" : "http",
      version,
      agent: tls ? new HttpsAgent({ ...pool, ...tls }) : new HttpAgent(pool),
    } as Dockerode.DockerOptions);
  }

  /** dockerode never settles when a reply is cut short, so the deadline has to be our own. */
  private async bounded<T>(options: CallOptions, request: () => Promise<T>): Promise<T> {
    // Only a plain read waits. A write must not be sent long after the look that it rests on.
    const units = await (options.timeoutMs === undefined
      ? this.activation?.lookOnceSettled()
      : this.activation?.look());
    if (units?.down && units.isListening) throw units.down;
    const timeoutMs = options.timeoutMs ?? this.readTimeoutMs;
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<never>((_, reject) => {
      timer = setTimeout(() => reject(new Error(`no whole answer in ${formatSpan(timeoutMs)}`)), timeoutMs);
    });
    try {
      return await Promise.race([request(), overdue]);
    } catch (error) {
      const nobodyListens = ["ENOENT", "ECONNREFUSED"].includes(systemCode(error) ?? "");
      const cause = nobodyListens ? (units?.down ?? staleSocket(this.endpoint)) : undefined;
      throw cause ?? this.explain(error, options);
    } finally {
      clearTimeout(timer);
    }
  }

  private explain(error: unknown, { what, needs }: CallOptions): HealError {
    const { shown } = this.endpoint;
    const status = error instanceof Error && "statusCode" in error ? Number(error.statusCode) : undefined;
    const cause = oneLine(messageOf(error).replace(/^\(HTTP code \d+\) [^-]*- /, ""), 400);
    if (status === 403 && !isEnginesOwn(error)) {
      return new HealError(
        "engine-forbidden",
        `The Docker engine at ${shown} forbids heal to ${what} (403: ${oneLine(cause.replace(/<[^>]*>/g, " "))}).`,
        `If a socket proxy is in between, set ${needs} on it.`,
      );
    }
    if (status) return new EngineRefusal(status, `The Docker engine could not ${what} (${status}): ${cause}`);
    return new HealError(
      "engine-unreachable",
      `Cannot reach the Docker engine at ${shown} to ${what}: ${cause}.`,
      systemCode(error) === "EACCES"
        ? "Run heal as root or as a member of the docker group."
        : "Check that Docker runs and answers (systemctl status docker), or set DOCKER_HOST.",
      { cause: error },
    );
  }
}

/**
 * Given DOCKER_HOST, dockerode reads Docker's other variables by rules of its own, and fails on settings that the
 * docker command takes, such as a DOCKER_CERT_PATH with only ca.pem. The endpoint has all that it needs.
 */
function clientWith(options: Dockerode.DockerOptions): Dockerode {
  const { DOCKER_HOST } = process.env;
  delete process.env.DOCKER_HOST;
  try {
    return new Dockerode(options);
  } finally {
    if (DOCKER_HOST !== undefined) process.env.DOCKER_HOST = DOCKER_HOST;
  }
}

/** The engine itself answers 403 too, as when a fixed address is taken. It gives the cause in JSON, and a proxy gives none. */
function isEnginesOwn(error: unknown): boolean {
  const { message } = (error as { json?: { message?: unknown } | null }).json ?? {};
  return typeof message === "string" && !/forbidden|not allowed|access denied/i.test(message);
}

function minorOf(apiVersion: string): number {
  return Number(apiVersion.split(".")[1]);
}
