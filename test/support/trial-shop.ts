import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { TrialReport } from "../../src/model/trial.ts";
import type { Engine } from "./engine.ts";
import type { Heal } from "./heal.ts";
import { APP_IMAGE } from "./image.ts";
import { succeed } from "./process.ts";
import { shows } from "./visitor.ts";
import { waitFor } from "./wait.ts";

export const UP = ["docker", "compose", "up", "--detach"];

/** A release that runs shell commands and then serves. */
export const after = (prelude: string) => ({ command: ["/bin/sh", "-c", `${prelude}; exec /bin/app serve`] });

/** A Compose project `shop` in heal's working directory, whose service `web` may have trials. */
export class TrialShop {
  readonly url: string;

  constructor(
    private readonly engine: Engine,
    private readonly heal: Heal,
    /** What every release of `web` has. */
    private readonly base: object = { ports: [`${engine.address}:8100:8080`] },
    private readonly rest: { services?: object; [key: string]: unknown } = {},
  ) {
    this.url = `http://${engine.address}:8100/cgi-bin/health`;
    heal.env.DOCKER_BUILDKIT = "0";
  }

  policy(web: object = {}): void {
    const service = { compose: "shop/web", allow: ["start", "trial"], http: [{ url: this.url }], ...web };
    this.heal.policy({ defaults: { settle: undefined, tolerate: "500ms" }, services: { web: service } });
  }

  write(web: object = {}, others: object = {}, file = "compose.yml"): void {
    const services = { web: { image: APP_IMAGE, ...this.base, ...web }, ...this.rest.services, ...others };
    writeFileSync(join(this.heal.dir, file), JSON.stringify({ name: "shop", ...this.rest, services }));
  }

  dockerfile(...lines: string[]): void {
    mkdirSync(join(this.heal.dir, "web"), { recursive: true });
    writeFileSync(join(this.heal.dir, "web", "Dockerfile"), [`FROM ${APP_IMAGE}`, ...lines].join("\n"));
  }

  /** Deploys without heal. */
  async open(command = UP): Promise<void> {
    await succeed(command, { cwd: this.heal.dir, env: this.heal.env });
  }

  serves(): Promise<boolean> {
    return waitFor("the shop to serve", () => shows(this.url, "ok"));
  }

  /** Runs heal, and gives the exit code with the trial of `web`. */
  async run(...args: string[]): Promise<{ code: number | null } & Partial<TrialReport>> {
    const { code, report } = await this.heal.pass(...args);
    const web = report.services.find(({ name }) => name === "web") as { trial?: TrialReport } | undefined;
    return { code, ...web?.trial };
  }

  deploy(command = UP): ReturnType<TrialShop["run"]> {
    return this.run("deploy", "--report", "report", "web", "--", ...command);
  }

  report(): string {
    return readFileSync(join(this.heal.dir, "report", "index.html"), "utf8");
  }

  /** Each container as "NAME ID STATE". */
  async containers(): Promise<string[]> {
    const listed = await this.engine.api.listContainers({ all: true });
    return listed.map(({ Names, Id, State }) => `${Names[0]?.slice(1)} ${Id} ${State}`).sort();
  }

  /** The name of the trial, once it runs. */
  trial(): Promise<string> {
    return waitFor("the trial", () =>
      this.engine.docker("ps", "--filter=label=heal.role=trial", "--format={{.Names}}"),
    );
  }
}
