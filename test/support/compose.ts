import type { Engine } from "./engine.ts";
import { succeed } from "./process.ts";
import { checkoutPath } from "./sandbox.ts";
import { waitFor } from "./wait.ts";

/** A Compose file of the checkout, on one engine. Its ports are published at the engine's address. */
export class ComposeProject {
  /** What its commands need, also when heal runs them. */
  readonly env: NodeJS.ProcessEnv;

  constructor(
    protected readonly engine: Engine,
    private readonly file: string,
    dockerHost = engine.host,
  ) {
    this.env = { DOCKER_HOST: dockerHost, SHOP_ADDRESS: engine.address };
  }

  command(...args: string[]): string[] {
    return ["docker", "compose", "--file", checkoutPath(this.file), ...args];
  }

  compose(...args: string[]): Promise<string> {
    return succeed(this.command(...args), { env: this.env });
  }

  async becomes(container: string, health: "healthy" | "unhealthy"): Promise<void> {
    const look = () => this.engine.api.getContainer(container).inspect();
    await waitFor(`${container} to be ${health}`, async () => (await look()).State.Health?.Status === health);
  }
}
