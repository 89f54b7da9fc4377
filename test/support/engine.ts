import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Dockerode from "dockerode";
import { APP_IMAGE } from "./image.ts";
import { type Running, start, succeed } from "./process.ts";
import { checkoutPath, sandboxPath } from "./sandbox.ts";
import { waitFor } from "./wait.ts";

const SCRIPT = checkoutPath("scripts/engine.sh");
const EVENT_LOG_SIZE = 256;

/** A real dockerd for one test. It starts in a fraction of a second, so nothing needs to be shared. */
export class Engine {
  readonly dir: string;
  readonly socket: string;
  /** A value for DOCKER_HOST. */
  readonly host: string;
  /** Its bridge's address: ports published here are reached by the test and by containers alike. */
  readonly address: string;
  readonly api: Dockerode;
  private daemon?: Running;

  private constructor(private readonly number: string) {
    this.dir = sandboxPath("engines", number);
    this.socket = join(this.dir, "docker.sock");
    this.host = `unix://${this.socket}`;
    this.address = `10.${number}.0.1`;
    this.api = new Dockerode({ socketPath: this.socket, host: undefined });
  }

  static async create(): Promise<Engine> {
    const engine = new Engine(await succeed([SCRIPT, "create"]));
    await engine.start();
    await engine.importImage(APP_IMAGE);
    return engine;
  }

  docker(...args: string[]): Promise<string> {
    return succeed(["docker", ...args], { env: { DOCKER_HOST: this.host } });
  }

  /** `changes` are Dockerfile instructions, such as "ENV RELEASE=2". Each import is a new image. */
  importImage(tag: string, changes: string[] = [], archive = sandboxPath("app.tar")): Promise<string> {
    const flags = ['CMD ["/bin/app", "serve"]', ...changes].flatMap((change) => ["--change", change]);
    return this.docker("import", ...flags, archive, tag);
  }

  /** Pushes everything out of the event log, as a few minutes on a busy host would. */
  async forgetEvents(): Promise<void> {
    const image = this.api.getImage(APP_IMAGE);
    for (let count = 0; count < EVENT_LOG_SIZE; count++) await image.tag({ repo: "noise" });
  }

  /** `settings` are those of daemon.json. */
  async start(settings?: object): Promise<void> {
    if (settings) writeFileSync(join(this.dir, "daemon.json"), JSON.stringify(settings));
    this.daemon = start([SCRIPT, "run", this.number]);
    await waitFor("the engine to start", () => this.api.ping()).catch((cause) => {
      throw new Error(`The engine did not start:\n${readFileSync(join(this.dir, "log"), "utf8")}`, { cause });
    });
  }

  /** A clean shutdown, which stops the containers first. */
  async stop(): Promise<void> {
    process.kill(Number(readFileSync(join(this.dir, "init.pid"), "utf8")), "SIGTERM");
    await this.daemon?.finished;
  }

  /** The engine and its containers die in the same instant. */
  async cutPower(): Promise<void> {
    await succeed([SCRIPT, "kill", this.number]);
    await this.daemon?.finished;
  }

  async remove(): Promise<void> {
    await this.cutPower();
    await succeed([SCRIPT, "remove", this.number]);
  }
}
