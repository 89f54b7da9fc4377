import type { Engine } from "./engine.ts";
import { succeed } from "./process.ts";
import { checkoutPath } from "./sandbox.ts";
import { waitFor } from "./wait.ts";

/** The Compose project of docker-compose.test.yml: `web` needs `db`, and `worker` stands alone. */
export class Shop {
  readonly url: string;

  constructor(
    private readonly engine: Engine,
    private readonly dockerHost = engine.host,
  ) {
    this.url = `http://${engine.address}:8080/cgi-bin/health`;
  }

  compose(...args: string[]): Promise<string> {
    const env = { DOCKER_HOST: this.dockerHost, SHOP_ADDRESS: this.engine.address };
    return succeed(["docker", "compose", "--file", checkoutPath("docker-compose.test.yml"), ...args], {
      env,
    });
  }

  async up(...args: string[]): Promise<this> {
    await this.compose("up", "--detach", "--wait", ...args);
    return this;
  }

  async becomes(container: string, health: "healthy" | "unhealthy"): Promise<void> {
    const look = () => this.engine.api.getContainer(container).inspect();
    await waitFor(`${container} to be ${health}`, async () => (await look()).State.Health?.Status === health);
  }

  async sicken(container: string): Promise<void> {
    await this.engine.docker("exec", container, "app", "sicken");
    await this.becomes(container, "unhealthy");
  }
}
