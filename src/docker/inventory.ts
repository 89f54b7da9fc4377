import { readdirSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import pLimit from "p-limit";
import type { Container, ContainerSummary, Mount } from "../model/container.ts";
import { refersTo } from "../model/container.ts";
import type { CopiedFile, Image, Recipe } from "../model/release.ts";
import type { Usage } from "../model/signal.ts";
import { MINUTE, SECOND } from "../model/time.ts";
import { type Connection, streamFrom, unless } from "./connection.ts";
import { type DataFolders, dataFoldersOf } from "./data-folders.ts";
import { locatorFor } from "./data-locations.ts";
import { readCommands } from "./events.ts";
import { type ExecRequest, type ExecResult, execIn } from "./exec.ts";
import { countLines, readOutput } from "./frames.ts";
import { withoutImageDefaults } from "./image-defaults.ts";
import { type LogLine, readLogLines } from "./log-lines.ts";
import { type Reach, ReachFinder } from "./reach.ts";
import { readable } from "./real-path.ts";
import { toImage, toRecipe } from "./recipe.ts";
import { type StatsReply, toUsage } from "./usage.ts";

/** The reads that a plain pass does not need. */
export interface Inventory {
  recipe(id: string, listed: ContainerSummary[]): Promise<Recipe>;
  /** The same, without what the container has from its image. */
  ownRecipe(container: Container, listed: ContainerSummary[]): Promise<Recipe>;
  image(reference: string): Promise<Image | undefined>;
  hasNetwork(name: string): Promise<boolean>;
  hasVolume(name: string): Promise<boolean>;
  /** False also where heal cannot look into it. */
  isEmptyVolume(name: string): Promise<boolean>;
  /** Where these mounts would keep their data. */
  locate(mounts: Mount[]): Promise<string[]>;
  /** Nothing, if they are over `maxBytes`. */
  copiedFiles(container: Container, maxBytes: number): Promise<CopiedFile[] | undefined>;
  /** What it has written outside its mounts, as a tar archive. Nothing, if that is over `maxBytes`. */
  layer(id: string, maxBytes: number): Promise<Buffer | undefined>;
  /** The commands that were run in it the moment it started, if the engine still remembers. */
  commandsAtStart(container: Container): Promise<string[]>;
  platform(): Promise<string>;
  usage(container: Container): Promise<Usage | undefined>;
  /** A signal's or a check's command, which the policy's author vouches only reads. */
  exec(request: ExecRequest): Promise<ExecResult>;
  /** Where the engine keeps its data, if that is on this host. */
  dataFolders(): Promise<DataFolders | undefined>;
  /** The end of a container's log, not yet scrubbed. Empty where its log driver keeps none. */
  log(container: Container, sinceMs?: number, untilMs?: number): Promise<string>;
  logLines(container: Container, afterMs: number): Promise<LogLine[] | undefined>;
  reach(container: Container): Promise<Reach>;
  /** The same, but as much of it as is worth keeping. */
  longLog(container: Container): Promise<string>;
}

const EXCERPT = { lines: 3000, maxBytes: 256 * 1024, timeoutMs: 3 * SECOND };
const LONG_LOG = { lines: 200_000, maxBytes: 16 * 2 ** 20, timeoutMs: MINUTE };
/** Compose sends its first hook within milliseconds of the start's reply. */
const AT_START_MS = 50;
/** A stats call takes up to a second of waiting, not of work. */
const STATS_IN_FLIGHT = 128;
const LOGS_IN_FLIGHT = 8;

export class DockerInventory implements Inventory {
  private readonly stats = pLimit(STATS_IN_FLIGHT);
  private readonly logs = pLimit(LOGS_IN_FLIGHT);
  private readonly finder: ReachFinder;

  constructor(private readonly connection: Connection) {
    this.finder = new ReachFinder(connection);
  }

  reach(container: Container): Promise<Reach> {
    return this.finder.reach(container);
  }

  logLines(container: Container, afterMs: number): Promise<LogLine[] | undefined> {
    return this.logs(() => readLogLines(this.connection, container, afterMs));
  }

  recipe(id: string, listed: ContainerSummary[]): Promise<Recipe> {
    const nameOf = (other: string): string => listed.find((each) => refersTo(other, each))?.name ?? other;
    return this.connection.call({ what: "inspect a container", needs: "CONTAINERS=1" }, async ({ docker }) =>
      toRecipe(await docker.getContainer(id).inspect(), nameOf),
    );
  }

  async ownRecipe({ id, imageId }: Container, listed: ContainerSummary[]): Promise<Recipe> {
    const call = { what: "inspect an image", needs: "IMAGES=1" };
    const image = await this.connection.call(call, ({ docker }) => docker.getImage(imageId).inspect());
    return withoutImageDefaults(await this.recipe(id, listed), image);
  }

  image(reference: string): Promise<Image | undefined> {
    const call = { what: "inspect an image", needs: "IMAGES=1", pooled: true };
    return unless(
      404,
      this.connection.call(call, async ({ docker }) => toImage(await docker.getImage(reference).inspect())),
    );
  }

  async hasNetwork(name: string): Promise<boolean> {
    const call = { what: "inspect a network", needs: "NETWORKS=1" };
    return !!(await unless(
      404,
      this.connection.call(call, ({ docker }) => docker.getNetwork(name).inspect()),
    ));
  }

  async hasVolume(name: string): Promise<boolean> {
    const call = { what: "inspect a volume", needs: "VOLUMES=1" };
    return !!(await unless(
      404,
      this.connection.call(call, ({ docker }) => docker.getVolume(name).inspect()),
    ));
  }

  async isEmptyVolume(name: string): Promise<boolean> {
    if (!("socketPath" in this.connection.endpoint)) return false;
    const { Mountpoint } = await this.connection.call(
      { what: "inspect a volume", needs: "VOLUMES=1" },
      ({ docker }) => docker.getVolume(name).inspect(),
    );
    return readable(() => readdirSync(Mountpoint))?.length === 0;
  }

  async locate(mounts: Mount[]): Promise<string[]> {
    return (await locatorFor(this.connection, mounts))(mounts);
  }

  async copiedFiles(container: Container, maxBytes: number): Promise<CopiedFile[] | undefined> {
    return (await import("./layer.ts")).readCopiedFiles(this.connection, container, maxBytes);
  }

  async layer(id: string, maxBytes: number): Promise<Buffer | undefined> {
    return (await import("./layer.ts")).readLayer(this.connection, id, maxBytes);
  }

  commandsAtStart({ id }: Container): Promise<string[]> {
    return this.connection.call(
      { what: "read its events", needs: "EVENTS=1" },
      async ({ docker, skewMs }) => {
        const until = (Date.now() + skewMs) / SECOND;
        const stream = await docker.getEvents({ since: 1, until, filters: { container: [id] } });
        return readCommands(stream, AT_START_MS);
      },
    );
  }

  platform(): Promise<string> {
    return this.connection.call(
      { what: "read its version", needs: "VERSION=1" },
      async ({ platform }) => platform,
    );
  }

  usage(container: Container): Promise<Usage | undefined> {
    return this.stats(() =>
      this.connection.call(
        { what: "read a container's stats", needs: "CONTAINERS=1" },
        async ({ docker }) => {
          const stream = await streamFrom(docker, `/containers/${container.id}/stats?`, {
            stream: false,
            "one-shot": true,
          });
          return toUsage((await json(stream)) as StatsReply, container);
        },
      ),
    );
  }

  exec(request: ExecRequest): Promise<ExecResult> {
    return execIn(this.connection, request);
  }

  async dataFolders(): Promise<DataFolders | undefined> {
    if (!("socketPath" in this.connection.endpoint)) return undefined;
    return this.connection.call({ what: "read its settings", needs: "INFO=1" }, async ({ docker }) =>
      dataFoldersOf(await docker.info()),
    );
  }

  log(container: Container, sinceMs?: number, untilMs?: number): Promise<string> {
    return this.logs(() => this.readLog(container, EXCERPT, sinceMs, untilMs));
  }

  longLog(container: Container): Promise<string> {
    return this.readLog(container, LONG_LOG);
  }

  private async readLog(
    { id, tty }: Container,
    { lines, maxBytes, timeoutMs }: typeof EXCERPT,
    sinceMs?: number,
    untilMs?: number,
  ): Promise<string> {
    const call = { what: "read a container's log", needs: "CONTAINERS=1", timeoutMs };
    const text = this.connection.call(call, async ({ docker, skewMs }) => {
      const [since, until] = [sinceMs, untilMs].map((ms) => (ms === undefined ? 0 : (ms + skewMs) / 1000));
      // dockerode's own call would buffer a log of any size, and parse it as JSON.
      const open = (range: object): Promise<IncomingMessage> =>
        streamFrom(docker, `/containers/${id}/logs?`, { stdout: true, stderr: true, ...range });
      // The engine applies `tail` before `until`, so the tail must also cover what was logged since.
      // Without a tail it would read a log of gigabytes from the start.
      let later = until ? lines : 0;
      while (later && (await countLines(await open({ since: until, tail: later }))) > later / 2) later *= 8;
      const stream = await open({ since, until, tail: later + lines });
      return readOutput(stream, { framed: !tty, maxBytes });
    });
    return (await unless(501, text)) ?? "";
  }
}
