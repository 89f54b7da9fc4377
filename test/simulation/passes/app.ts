import { type Box, type Program, serves } from "../model/box.ts";
import type { Host } from "./host.ts";

export interface AppOptions extends Partial<Program> {
  /** It is healthy only while that app is. */
  needs?: App;
  /** Shares that app's network, like a sidecar, and so has no URL. */
  networkOf?: App;
  labels?: Record<string, string>;
  restart?: string;
}

const USUAL = { quality: "good", healthcheck: false, stopExitCode: 0, stopDelayMs: 5 };

/** A running container on the model engine, which behaves as test/fixtures/app does on a real one. */
export class App {
  readonly box: Box;
  private willMiss = false;

  constructor(
    private readonly host: Host,
    readonly name: string,
    private readonly options: AppOptions,
  ) {
    const { needs, networkOf, labels = {}, restart = "no", ...program } = options;
    this.box = host.engine.create({
      name,
      labels,
      mounts: [],
      networkOwner: networkOf?.box.id,
      restartPolicy: { name: restart, maxRetries: 0 },
      program: { imageId: "app", ...USUAL, ...program },
    });
    host.engine.start(this.box);
  }

  /** A policy entry that selects it, allows the usual repairs and checks its URL. */
  service(overrides = {}) {
    const http = this.options.networkOf ? {} : { http: [{ url: `http://${this.name}/` }] };
    return { container: this.name, allow: ["start", "restart"], ...http, ...overrides };
  }

  /** The container as a check of its URL finds it. */
  answer(): Box {
    const { needs } = this.options;
    const fails = this.willMiss || (needs && !needs.serves());
    this.willMiss = false;
    return fails ? { ...this.box, sickness: "curable" } : this.box;
  }

  serves() {
    return serves(this.box);
  }

  restarts() {
    return this.box.starts - 1;
  }

  /** Unhealthy until it next starts. */
  sicken() {
    this.host.engine.sicken(this.box, "curable");
  }

  /** Unhealthy whatever is tried, until `mend`. */
  break() {
    this.host.engine.sicken(this.box, "incurable");
  }

  mend() {
    this.box.sickness = undefined;
  }

  /** Its next check fails, and only that one. */
  missOnce() {
    this.willMiss = true;
  }

  /** From now on it exits as soon as it starts. */
  doom() {
    this.box.program.quality = "crashing";
  }

  crash(exitCode = 1) {
    this.host.engine.exit(this.box, exitCode);
  }

  /** `docker stop`, which goes on beside what follows. */
  stop() {
    this.host.engine.stop(this.box);
  }

  async remove() {
    this.stop();
    await this.host.wait();
    this.host.engine.remove(this.box);
  }
}
