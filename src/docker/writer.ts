import { setTimeout as sleep } from "node:timers/promises";
import type Dockerode from "dockerode";
import { type Container, longestOwnStopMs, type RestartPolicy } from "../model/container.ts";
import { COMPOSE_PROJECT, COMPOSE_SERVICE, ROLE, VOLUMES_OF } from "../model/labels.ts";
import type { Image, Recipe } from "../model/release.ts";
import { DAY, MINUTE, SECOND } from "../model/time.ts";
import { type Connection, refusedWith, type Session, unless } from "./connection.ts";
import { DEFAULT_STOP_TIMEOUT_S } from "./container.ts";
import { type ExecRequest, type ExecResult, execIn } from "./exec.ts";
import { fromRestartPolicy, toCreateOptions, toEndpoint } from "./recipe.ts";

/** Every change that heal can ask of the engine. Only the gate may hold one. None removes a volume, but for those that a trial was made with. */
export interface EngineWriter {
  start(id: string): Promise<void>;
  restart(container: Container): Promise<void>;
  stop(container: Container): Promise<void>;
  exec(request: ExecRequest): Promise<ExecResult>;
  /** Gives the new container's id. It has its files, and is not started. */
  create(recipe: Recipe, image: string, name: string): Promise<string>;
  rename(id: string, name: string): Promise<void>;
  setRestartPolicy(id: string, policy: RestartPolicy): Promise<void>;
  /** Only a container that does not run. */
  remove(idOrName: string): Promise<void>;
  /** Kills and removes it, with its anonymous volumes. A container that is no trial is left alone. */
  removeTrial(name: string): Promise<void>;
  /** A tag outlasts the moving of other tags, and a container that never runs outlasts `image prune -a`. */
  guardImage(image: Image, tag: string, placeholder: string): Promise<void>;
  /** A container that never runs keeps these volumes from `volume prune`. */
  guardVolumes(volumes: string[], image: Image, service: string, placeholder: string): Promise<void>;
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

  async restart(container: Container): Promise<void> {
    const { id, restartTimeoutS, ownStopTimeoutS } = container;
    await this.write(
      "restart a container",
      (docker, session) =>
        docker.getContainer(id).restart(timeoutOption(restartTimeoutS ?? ownStopTimeoutS, session)),
      CONTAINERS,
      longestOwnStopMs(container),
    );
  }

  async stop(container: Container): Promise<void> {
    const { id, ownStopTimeoutS } = container;
    await unless(
      304,
      this.write(
        "stop a container",
        (docker, session) => docker.getContainer(id).stop(timeoutOption(ownStopTimeoutS, session)),
        CONTAINERS,
        longestOwnStopMs(container),
      ),
    );
  }

  exec(request: ExecRequest): Promise<ExecResult> {
    return execIn(this.connection, request);
  }

  async create(recipe: Recipe, image: string, name: string): Promise<string> {
    const { id } = await this.createContainer(name, toCreateOptions(recipe, image));
    for (const attachment of recipe.networks.filter(({ network }) => network !== recipe.networkMode)) {
      const _body = { Container: id, EndpointConfig: toEndpoint(attachment) };
      const request = { _query: {}, _body } as Dockerode.NetworkConnectOptions;
      await this.write(
        "connect a network",
        (docker) => docker.getNetwork(attachment.network).connect(request),
        "NETWORKS=1 and POST=1",
      );
    }
    if (recipe.files?.length) {
      const archive = await (await import("./layer.ts")).archiveOf(recipe.files);
      await this.write("copy files into a container", (docker) =>
        docker.getContainer(id).putArchive(archive, { path: "/" }),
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

  async removeTrial(name: string): Promise<void> {
    await unless(
      404,
      this.write("remove a container", async (docker) => {
        const { Id, Config } = await docker.getContainer(name).inspect();
        if (Config.Labels?.[ROLE] === "trial") await docker.getContainer(Id).remove({ force: true, v: true });
      }),
    );
  }

  async guardImage(image: Image, tag: string, placeholder: string): Promise<void> {
    const [repo = "", version] = tag.split(":");
    await this.write(
      "tag an image",
      (docker) => docker.getImage(image.id).tag({ repo, tag: version }),
      IMAGES,
    );
    await this.createPlaceholder(placeholder, image);
  }

  guardVolumes(volumes: string[], image: Image, service: string, placeholder: string): Promise<void> {
    return this.createPlaceholder(placeholder, image, { [VOLUMES_OF]: service }, volumes);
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

  private async createPlaceholder(
    name: string,
    image: Image,
    labels: Record<string, string> = {},
    volumes: string[] = [],
  ): Promise<void> {
    const body = {
      Image: image.id,
      // Should someone start every container on the host, this one must not become a second instance.
      Entrypoint: ["/heal-placeholder-never-runs"],
      Labels: {
        ...labels,
        [ROLE]: "keep",
        heal: "false",
        autoheal: "false",
        [COMPOSE_PROJECT]: "",
        [COMPOSE_SERVICE]: "",
      },
      HostConfig: {
        NetworkMode: "none",
        Tmpfs: Object.fromEntries(image.volumes.map((path) => [path, ""])),
        Binds: volumes.map((volume) => `${volume}:/heal-kept/${volume}:ro`),
      },
    };
    await this.createContainer(name, body).catch((error) => {
      // It is there already. Podman says so with 500.
      if (!refusedWith(error, 409) && !(refusedWith(error, 500) && /already in use/.test(error.problem)))
        throw error;
    });
  }

  /** dockerode would also put the whole body, secret variables included, into the URL. */
  private createContainer(name: string, body: Dockerode.ContainerCreateOptions): Promise<{ id: string }> {
    return this.write("create a container", (docker, { podman }) => {
      // Podman reports a swappiness of 0 that was never set, and refuses it on cgroup v2.
      const isUnset = podman && body.HostConfig?.MemorySwappiness === 0;
      const _body = isUnset
        ? { ...body, HostConfig: { ...body.HostConfig, MemorySwappiness: undefined } }
        : body;
      return docker.createContainer({ _query: { name }, _body } as Dockerode.ContainerCreateOptions);
    });
  }

  private write<T>(
    what: string,
    request: (docker: Dockerode, session: Session) => Promise<T>,
    needs = CONTAINERS,
    waitsMs = 0,
  ): Promise<T> {
    const timeoutMs = Math.min(waitsMs + MINUTE, DAY);
    return this.connection.call({ what, needs, timeoutMs }, (session) => request(session.docker, session));
  }
}

/** Without `t` Podman kills at once, so it is left out only where the engine's own default may be longer than ours. */
function timeoutOption(seconds: number | undefined, { hidesStopTimeout }: Session): { t?: number } {
  return seconds === undefined && hidesStopTimeout ? {} : { t: seconds ?? DEFAULT_STOP_TIMEOUT_S };
}
