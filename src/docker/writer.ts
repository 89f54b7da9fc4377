import { setTimeout as sleep } from "node:timers/promises";
import type Dockerode from "dockerode";
import type { Container, RestartPolicy } from "../model/container.ts";
import { COMPOSE_PROJECT, COMPOSE_SERVICE, ROLE } from "../model/labels.ts";
import type { Image, Recipe } from "../model/release.ts";
import { DAY, MINUTE, SECOND } from "../model/time.ts";
import { type Connection, refusedWith, unless } from "./connection.ts";
import { type ExecRequest, type ExecResult, execIn } from "./exec.ts";
import { fromRestartPolicy, toCreateOptions, toEndpoint } from "./recipe.ts";

/** Every change that heal can ask of the engine. Only the gate may hold one. None removes a volume. */
export interface EngineWriter {
  start(id: string): Promise<void>;
  restart(container: Container): Promise<void>;
  stop(container: Container): Promise<void>;
  exec(request: ExecRequest): Promise<ExecResult>;
  /** Gives the new container's id. It is not started. */
  create(recipe: Recipe, imageId: string, name: string): Promise<string>;
  rename(id: string, name: string): Promise<void>;
  setRestartPolicy(id: string, policy: RestartPolicy): Promise<void>;
  /** Only a container that does not run. */
  remove(idOrName: string): Promise<void>;
  /** A tag outlasts the moving of other tags, and a container that never runs outlasts `image prune -a`. */
  guardImage(image: Image, tag: string, placeholder: string): Promise<void>;
  untag(tag: string): Promise<void>;
  /** Dangling images and unused build cache, nothing else. Gives the bytes freed. */
  prune(): Promise<number>;
}

const CONTAINERS = "CONTAINERS=1 and POST=1";
const IMAGES = "IMAGES=1 and POST=1";
const PRUNE_MS = 5 * MINUTE;
const EXIT_NOTICED_MS = 5 * SECOND;

export class DockerWriter implements EngineWriter {
  constructor(private readonly connection: Connection) {}

  async start(id: string): Promise<void> {
    await unless(
      304,
      this.write("start a container", (docker) => docker.getContainer(id).start()),
    );
  }

  /** Without `t`, the engine honours the container's own stop timeout. */
  async restart({ id, stopTimeoutMs, restartTimeoutS: t }: Container): Promise<void> {
    await this.write(
      "restart a container",
      (docker) => docker.getContainer(id).restart(t === undefined ? {} : { t }),
      CONTAINERS,
      stopTimeoutMs,
    );
  }

  async stop({ id, stopTimeoutMs }: Container): Promise<void> {
    await unless(
      304,
      this.write("stop a container", (docker) => docker.getContainer(id).stop(), CONTAINERS, stopTimeoutMs),
    );
  }

  exec(request: ExecRequest): Promise<ExecResult> {
    return execIn(this.connection, request);
  }

  async create(recipe: Recipe, imageId: string, name: string): Promise<string> {
    const { id } = await this.createContainer(name, toCreateOptions(recipe, imageId));
    for (const attachment of recipe.networks.filter(({ network }) => network !== recipe.networkMode)) {
      const _body = { Container: id, EndpointConfig: toEndpoint(attachment) };
      const request = { _query: {}, _body } as Dockerode.NetworkConnectOptions;
      await this.write(
        "connect a network",
        (docker) => docker.getNetwork(attachment.network).connect(request),
        "NETWORKS=1 and POST=1",
      );
    }
    return id;
  }

  async rename(id: string, name: string): Promise<void> {
    await this.write("rename a container", (docker) => docker.getContainer(id).rename({ name }));
  }

  /** Between a process's exit and its own notice of that, the engine refuses (500). A crash loop is often there. */
  async setRestartPolicy(id: string, policy: RestartPolicy): Promise<void> {
    const update = { RestartPolicy: fromRestartPolicy(policy) };
    const untilMs = performance.now() + EXIT_NOTICED_MS;
    for (;;) {
      try {
        await this.write("set a restart policy", (docker) => docker.getContainer(id).update(update));
        return;
      } catch (error) {
        if (!refusedWith(error, 500) || performance.now() > untilMs) throw error;
        await sleep(50);
      }
    }
  }

  async remove(idOrName: string): Promise<void> {
    await unless(
      404,
      this.write("remove a container", (docker) => docker.getContainer(idOrName).remove({ v: false })),
    );
  }

  async guardImage({ id, volumes }: Image, tag: string, placeholder: string): Promise<void> {
    const [repo = "", version] = tag.split(":");
    await this.write("tag an image", (docker) => docker.getImage(id).tag({ repo, tag: version }), IMAGES);
    const body = {
      Image: id,
      // Should someone start every container on the host, this one must not become a second instance.
      Entrypoint: ["/heal-placeholder-never-runs"],
      Labels: {
        [ROLE]: "keep",
        heal: "false",
        autoheal: "false",
        [COMPOSE_PROJECT]: "",
        [COMPOSE_SERVICE]: "",
      },
      HostConfig: { NetworkMode: "none", Tmpfs: Object.fromEntries(volumes.map((path) => [path, ""])) },
    };
    await unless(409, this.createContainer(placeholder, body));
  }

  /** The engine keeps an image that has another tag, and refuses (409) to drop one that is in use. */
  async untag(tag: string): Promise<void> {
    await unless(
      409,
      unless(
        404,
        this.write("untag an image", (docker) => docker.getImage(tag).remove(), IMAGES),
      ),
    );
  }

  async prune(): Promise<number> {
    const images = await this.write(
      "prune images",
      (docker) => docker.pruneImages({ filters: { dangling: ["true"] } }),
      IMAGES,
      PRUNE_MS,
    );
    const cache = await this.write(
      "prune the build cache",
      (docker) => docker.pruneBuilder(),
      "BUILD=1 and POST=1",
      PRUNE_MS,
    );
    return (images.SpaceReclaimed ?? 0) + (cache.SpaceReclaimed ?? 0);
  }

  /** dockerode would also put the whole body, secret variables included, into the URL. */
  private createContainer(name: string, _body: object): Promise<{ id: string }> {
    const request = { _query: { name }, _body } as Dockerode.ContainerCreateOptions;
    return this.write("create a container", (docker) => docker.createContainer(request));
  }

  private write<T>(
    what: string,
    request: (docker: Dockerode) => Promise<T>,
    needs = CONTAINERS,
    waitsMs = 0,
  ): Promise<T> {
    const timeoutMs = Math.min(waitsMs + MINUTE, DAY);
    return this.connection.call({ what, needs, timeoutMs }, ({ docker }) => request(docker));
  }
}
