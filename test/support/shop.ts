import { ComposeProject } from "./compose.ts";
import type { Engine } from "./engine.ts";

/** A light Compose project of the test app: `web` needs `db`, and `worker` stands alone. */
export class Shop extends ComposeProject {
  readonly url: string;

  constructor(engine: Engine, dockerHost = engine.host) {
    super(engine, "test/fixtures/app-project.yml", dockerHost);
    this.url = `http://${engine.address}:8080/cgi-bin/health`;
  }

  async up(...args: string[]): Promise<this> {
    await this.compose("up", "--detach", "--wait", ...args);
    return this;
  }

  async sicken(container: string): Promise<void> {
    await this.engine.docker("exec", container, "app", "sicken");
    await this.becomes(container, "unhealthy");
  }
}
