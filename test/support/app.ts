import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ContainerInspectInfo } from "dockerode";
import { fetch } from "undici";
import type { Engine } from "./engine.ts";
import { APP_IMAGE } from "./image.ts";
import { waitFor } from "./wait.ts";

export interface AppOptions {
  /** A Docker healthcheck, run every second. Off by default: it costs CPU and fills the event log. */
  healthcheck?: boolean;
  /** It is healthy only while that app is. */
  needs?: App;
  startDelaySeconds?: number;
  stopDelaySeconds?: number;
  labels?: Record<string, string>;
  /** Shares that app's network, like a sidecar, and so has no URL. */
  networkOf?: App;
  /** More flags for `docker run`. */
  flags?: string[];
  image?: string;
}

/** The `services` of a policy that treats these apps in the usual way. */
export function servicesOf(...apps: App[]): Record<string, object> {
  return Object.fromEntries(apps.map((app) => [app.name, app.service()]));
}

const HEALTHCHECK = ["--health-cmd=app probe", "--health-interval=1s", "--health-retries=1"];

/** A container of test/fixtures/app. Its /state is a directory here, so faults leave no engine events. */
export class App {
  readonly url: string;
  readonly stateDir: string;
  private options: AppOptions = {};

  constructor(
    readonly engine: Engine,
    readonly name: string,
    readonly port: number,
  ) {
    this.url = `http://${engine.address}:${port}/cgi-bin/health`;
    this.stateDir = join(engine.dir, "apps", name);
    mkdirSync(this.stateDir, { recursive: true });
  }

  /** Creates and starts the container, and waits until it serves unless it is meant to be slow. */
  async run(options: AppOptions = {}): Promise<this> {
    this.options = options;
    const { healthcheck, needs, networkOf, startDelaySeconds, stopDelaySeconds } = options;
    await this.engine.docker(
      ...["run", "--detach", `--name=${this.name}`, `--volume=${this.stateDir}:/state`],
      ...(networkOf
        ? [`--network=container:${networkOf.name}`, `--env=PORT=${this.port}`]
        : [`--publish=${this.engine.address}:${this.port}:8080`]),
      ...(healthcheck ? HEALTHCHECK : []),
      ...(needs ? [`--env=NEEDS=${needs.url}`] : []),
      ...[`--env=START_DELAY=${startDelaySeconds ?? 0}`, `--env=STOP_DELAY=${stopDelaySeconds ?? 0}`],
      ...Object.entries(options.labels ?? {}).map(([key, value]) => `--label=${key}=${value}`),
      ...(options.flags ?? []),
      options.image ?? APP_IMAGE,
    );
    if (startDelaySeconds) return this;
    if (!networkOf) await waitFor(`${this.name} to serve`, () => this.serves());
    if (healthcheck) await this.becomes("healthy");
    return this;
  }

  /** A policy entry that selects it, allows the usual repairs and checks its URL. */
  service(overrides: object = {}): object {
    const http = this.options.networkOf ? {} : { http: [{ url: this.url }] };
    return { container: this.name, allow: ["start", "restart"], ...http, ...overrides };
  }

  /** Unhealthy until it next starts. */
  sicken(): Promise<void> {
    return this.fail("sick");
  }

  /** Unhealthy whatever is tried, until `mend`. */
  break(): Promise<void> {
    return this.fail("broken");
  }

  async mend(): Promise<void> {
    for (const fault of ["sick", "broken", "doomed"]) rmSync(join(this.stateDir, fault), { force: true });
    if (this.options.healthcheck) await this.becomes("healthy");
  }

  /** From now on it exits as soon as it starts. */
  doom(exitCode = 1): void {
    writeFileSync(join(this.stateDir, "doomed"), String(exitCode));
  }

  /** Exits by itself. Returns once the engine has noticed. */
  async crash(exitCode = 1): Promise<void> {
    const before = (await this.inspect()).State.FinishedAt;
    await this.engine.docker("exec", "--detach", this.name, "app", "crash", String(exitCode));
    await waitFor(`${this.name} to exit`, async () => (await this.inspect()).State.FinishedAt !== before);
  }

  /** "start", "stopping" and "stopped", as the app itself recorded them, across containers of this name. */
  history(): string[] {
    const file = join(this.stateDir, "history");
    return existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
  }

  /** How often it has started since the first time. */
  restarts(): number {
    return this.history().filter((line) => line === "start").length - 1;
  }

  async serves(): Promise<boolean> {
    try {
      const response = await fetch(this.url, { signal: AbortSignal.timeout(5000) });
      return (await response.text()) === "ok\n";
    } catch {
      return false;
    }
  }

  inspect(): Promise<ContainerInspectInfo> {
    return this.engine.api.getContainer(this.name).inspect();
  }

  async status(): Promise<string> {
    return (await this.inspect()).State.Status;
  }

  /** Waits for a status or a health, in Docker's words. */
  async becomes(wanted: "running" | "exited" | "healthy" | "unhealthy"): Promise<void> {
    await waitFor(`${this.name} to be ${wanted}`, async () => {
      const { Status, Health } = (await this.inspect()).State;
      return Status === wanted || Health?.Status === wanted;
    });
  }

  async startedAtMs(): Promise<number> {
    return Date.parse((await this.inspect()).State.StartedAt);
  }

  async reachesAge(ageMs: number): Promise<void> {
    const startedMs = await this.startedAtMs();
    await waitFor(`${this.name} to be ${ageMs} ms old`, () => Date.now() - startedMs > ageMs);
  }

  private async fail(fault: string): Promise<void> {
    writeFileSync(join(this.stateDir, fault), "");
    if (this.options.healthcheck) await this.becomes("unhealthy");
  }
}
