import { ComposeProject } from "./compose.ts";
import type { Engine } from "./engine.ts";
import { succeed } from "./process.ts";
import { checkoutPath } from "./sandbox.ts";
import { shows, visit } from "./visitor.ts";
import { waitFor } from "./wait.ts";

/** All but the migration, which has ended by the time that these run. */
export const SERVICES = ["proxy", "api", "worker", "db", "cache"] as const;
export type StackService = (typeof SERVICES)[number];
/** See test/fixtures/shop/api.mjs. */
export type ReleaseKind = "good" | "errors" | "blank" | "crash" | "hang";

const HEADING = "The shop is open";

/** docker-compose.test.yml: nginx, a Node API, a worker, a migration, PostgreSQL and Redis. */
export class ReferenceStack extends ComposeProject {
  readonly url: string;

  constructor(engine: Engine) {
    super(engine, "docker-compose.test.yml");
    this.url = `http://${engine.address}:8080/`;
  }

  /** Makes the images and starts it all. Two healthchecks of 10 s come in turn, so this takes half a minute. */
  async up(): Promise<this> {
    await this.script("images");
    await this.compose("up", "--detach");
    await this.isSound();
    return this;
  }

  /** Tags a new release as `shop-app`, for the next `compose up` to deploy, and gives a tag of its own. */
  release(kind: ReleaseKind): Promise<string> {
    return this.script("release", kind);
  }

  /** Signals all processes of a service, unknown to Docker. */
  async signal(name: "STOP" | "CONT" | "KILL", service: StackService): Promise<void> {
    await this.script("signal", name, service);
  }

  serves(): Promise<boolean> {
    return shows(this.url, HEADING);
  }

  /** Waits until a visitor is served and both healthchecks pass. */
  async isSound(): Promise<void> {
    await waitFor("the shop to serve", () => this.serves());
    for (const service of ["db", "api"] as const) await this.becomes(containerOf(service), "healthy");
  }

  visit(): ReturnType<typeof visit> {
    return visit(this.url, HEADING);
  }

  private script(...args: string[]): Promise<string> {
    return succeed([checkoutPath("scripts/shop.sh"), ...args], { env: this.env });
  }
}

export function containerOf(service: string): string {
  return `shop-${service}-1`;
}
