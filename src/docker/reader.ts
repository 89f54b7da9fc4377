import pLimit from "p-limit";
import type { Container, ContainerSummary, EngineEvent, EventHistory, Snapshot } from "../model/container.ts";
import { HealError, hasCode } from "../model/error.ts";
import type { Log } from "../model/log.ts";
import type { Scrub } from "../model/secrets.ts";
import { SECOND } from "../model/time.ts";
import { shareAddresses } from "./addresses.ts";
import { type Connection, refusedWith } from "./connection.ts";
import { instantOf, toContainer, toSummary } from "./container.ts";
import { locatorFor } from "./data-locations.ts";
import { EventMemory } from "./event-memory.ts";
import { liveEvents, PODMAN_ACTIONS, readHistory } from "./events.ts";
import { listedMounts } from "./mounts.ts";
import { listHealth, PODMAN_HISTORY_MS, podmanStart, wasStoppedByUser } from "./podman.ts";
import { readSecretFiles } from "./secret-files.ts";
import { SilentHealthchecks } from "./silent-healthcheck.ts";
import { SteadyContainers } from "./steady.ts";

/** Chooses, from all containers, the ones to inspect. */
export type Interest = (listed: ContainerSummary[]) => ContainerSummary[];

export interface EngineReader {
  /** A look that begins after this call. One that is `routine` may reuse inspections, so nothing may act on it. */
  snapshot(interest: Interest, routine?: boolean): Promise<Snapshot>;
  /** Resolves once subscribed. The events end with an error when the stream is cut or `signal` is aborted. */
  follow(signal: AbortSignal): Promise<AsyncIterable<EngineEvent>>;
}

interface Request {
  interest: Interest;
  routine: boolean;
}

const INSPECTS_IN_FLIGHT = 16;
const LIFE_EVENTS = ["start", "kill", "die", "stop", "destroy", "pause", "unpause", "health_status"];

export class DockerReader implements EngineReader {
  private readonly events = new EventMemory();
  private readonly steady = new SteadyContainers();
  private readonly healthchecks: SilentHealthchecks;
  /** By container id: its mounts never change. */
  private writes = new Map<string, string[]>();
  private busy: Promise<unknown> = Promise.resolve();
  private next?: { requests: Request[]; snapshot: Promise<Snapshot> };

  constructor(
    private readonly connection: Connection,
    private scrub: Scrub,
    private readonly log: Log,
  ) {
    this.healthchecks = new SilentHealthchecks(connection);
  }

  /** After a reload. What was inspected under the old policy's secrets is inspected again. */
  withScrub(scrub: Scrub): this {
    this.scrub = scrub;
    this.steady.forget();
    return this;
  }

  /** Callers that arrive during one look share the next, so that twenty repairs do not poll twenty times. */
  snapshot(interest: Interest, routine = false): Promise<Snapshot> {
    if (!this.next) {
      const requests: Request[] = [];
      const snapshot = this.busy.then(() => {
        this.next = undefined;
        return this.look(requests);
      });
      this.busy = snapshot.catch(() => undefined);
      this.next = { requests, snapshot };
    }
    this.next.requests.push({ interest, routine });
    return this.next.snapshot;
  }

  follow(signal: AbortSignal): Promise<AsyncIterable<EngineEvent>> {
    return this.connection.call(
      { what: "follow its events", needs: "EVENTS=1" },
      async ({ docker, skewMs, podman }) => {
        const stream = await docker.getEvents({
          filters: { type: ["container"], event: [...LIFE_EVENTS, ...(podman ? PODMAN_ACTIONS.keys() : [])] },
          abortSignal: signal,
        });
        return this.steady.witness(this.events.witness(liveEvents(stream, skewMs)));
      },
    );
  }

  private async look(requests: Request[]): Promise<Snapshot> {
    const all = await this.list();
    const wanted = new Set<string>();
    const reused: Container[] = [];
    for (const { interest, routine } of requests) {
      for (const summary of interest(all)) {
        const known = routine && this.steady.reusable(summary);
        if (known) reused.push(known);
        else wanted.add(summary.id);
      }
    }
    const { inspected, unreadable } = await this.inspectAll(
      [...wanted],
      reused.filter(({ id }) => !wanted.has(id)),
    );
    shareAddresses(inspected, all);
    const anyDown = [...inspected.values()].some(({ status }) => status === "exited");
    const engineStartedAtMs = anyDown ? await this.engineStart() : undefined;
    // Read last, so that the events explain whatever the inspections saw. It also takes a new
    // connection, which an engine that is shutting down refuses: its stops are not an operator's.
    const history = await this.history();

    const listed = all.filter(({ id }) => !wanted.has(id) || inspected.has(id) || unreadable.has(id));
    return { atMs: Date.now(), listed, inspected, unreadable, history, engineStartedAtMs };
  }

  private async list(): Promise<ContainerSummary[]> {
    const { replies, health, skewMs } = await this.connection.call(
      { what: "list containers", needs: "CONTAINERS=1" },
      async ({ docker, skewMs, podman }) => ({
        replies: await docker.listContainers({ all: true }),
        health: podman ? await listHealth(docker) : undefined,
        skewMs,
      }),
    );
    const known = this.writes;
    const locate = await locatorFor(
      this.connection,
      replies.filter(({ Id }) => !known.has(Id)).flatMap(listedMounts),
    );
    this.writes = new Map(replies.map((each) => [each.Id, known.get(each.Id) ?? locate(listedMounts(each))]));
    return replies.map((reply) => ({
      ...toSummary(reply, skewMs),
      ...(health && { listedHealth: health.get(reply.Id) }),
      writes: this.writes.get(reply.Id),
    }));
  }

  /** One wedged container must not blind heal to the others. */
  private async inspectAll(
    ids: string[],
    reused: Container[],
  ): Promise<Pick<Snapshot, "inspected" | "unreadable">> {
    const inspected = new Map(reused.map((container) => [container.id, container]));
    const errors = new Map<string, HealError>();
    const engineFailure = (): HealError | undefined =>
      inspected.size === 0 ? [...errors.values()][0] : undefined;
    await pLimit(INSPECTS_IN_FLIGHT).map(ids, async (id) => {
      if (errors.size >= INSPECTS_IN_FLIGHT / 2 && engineFailure()) return;
      try {
        inspected.set(
          id,
          await this.steady.keep(id, async () => this.healthchecks.explain(await this.inspect(id))),
        );
      } catch (error) {
        if (!(error instanceof HealError)) throw error;
        if (!refusedWith(error, 404)) errors.set(id, error);
      }
    });
    const failure = engineFailure();
    if (failure) throw failure;
    return { inspected, unreadable: new Map([...errors].map(([id, error]) => [id, error.problem])) };
  }

  private inspect(id: string): Promise<Container> {
    const call = { what: "inspect a container", needs: "CONTAINERS=1", pooled: true };
    return this.connection.call(call, async ({ docker, skewMs, podman, hidesStopTimeout }) => {
      const reply = await docker.getContainer(id).inspect();
      const secretFiles = "socketPath" in this.connection.endpoint ? readSecretFiles(reply) : [];
      const container = toContainer(reply, skewMs, this.scrub, secretFiles);
      if (hidesStopTimeout) return { ...container, engineHidesStopTimeout: true };
      if (!podman || container.status !== "exited") return container;
      return { ...container, stoppedByUser: (await wasStoppedByUser(docker, id, podman)) ?? "unknown" };
    });
  }

  private history(): Promise<EventHistory> {
    return this.connection.call(
      { what: "read its events", needs: "EVENTS=1" },
      async ({ docker, skewMs, podman }) => {
        const nowMs = Date.now();
        // Another host's clock is known only roughly, so its log is always read whole.
        const sinceMs =
          skewMs === 0 && "socketPath" in this.connection.endpoint ? this.events.resumeAtMs() : undefined;
        const until = (nowMs + 1 + (skewMs === 0 ? 0 : skewMs + SECOND / 2)) / SECOND;
        // Like Docker's, the history must not reach back into an earlier boot.
        const oldestMs = podman
          ? Math.max(nowMs - PODMAN_HISTORY_MS, podmanStart(this.connection.endpoint) ?? 0)
          : 0;
        const since = Math.max(sinceMs ?? SECOND, oldestMs && oldestMs + skewMs) / SECOND;
        const { events, completeSinceMs } = await readHistory(
          await docker.getEvents({ since, until }),
          skewMs,
        );
        return this.events.join(
          { events, completeSinceMs: Math.max(completeSinceMs, oldestMs) },
          sinceMs,
          nowMs,
        );
      },
    );
  }

  /** The engine makes its default network anew at every start. Podman always dates it to now. */
  private async engineStart(): Promise<number | undefined> {
    try {
      return await this.connection.call(
        { what: "read when it started", needs: "NETWORKS=1" },
        async ({ docker, skewMs, podman }) =>
          podman
            ? podmanStart(this.connection.endpoint)
            : instantOf((await docker.getNetwork("bridge").inspect()).Created, skewMs),
      );
    } catch (error) {
      if (hasCode(error, "engine-forbidden")) this.log.warn(`${error.problem} ${error.cure}`);
      else if (!refusedWith(error, 404)) throw error;
      return undefined;
    }
  }
}
