import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fetch } from "undici";
import { App } from "./app.ts";
import type { Engine } from "./engine.ts";
import { type Heal, SETTLE_MS } from "./heal.ts";
import { APP_IMAGE } from "./image.ts";
import { succeed } from "./process.ts";
import { waitFor } from "./wait.ts";

export const TOOLS = ["docker run", "Compose"] as const;
export type Tool = (typeof TOOLS)[number];

/** What is deployed, in terms that both tools have. */
export interface Spec {
  image?: string;
  env?: Record<string, string>;
  labels?: Record<string, string>;
  /** Shell commands that run before the app serves. */
  prelude?: string;
  /** More flags for `docker run`, and the same in Compose's words. */
  flags?: string[];
  compose?: object;
  /** Networks that exist already, each with its aliases. */
  networks?: Record<string, string[]>;
  /** Instead of a published port. */
  networkMode?: string;
}

/** Its health URL gives 500, however often it is restarted. */
export const BAD: Spec = { env: { NEEDS: "http://127.0.0.1:1/" } };
export const NAME = "shop-web-1";

export const withPage = (html: string): Spec => ({
  prelude: `echo '<!doctype html><title>Shop</title>${html}' >/www/index.html`,
});

/** The service `web`, deployed again and again with one tool. It always restarts, and has an anonymous volume. */
export class Site extends App {
  readonly pageUrl = new URL("/", this.url).href;
  private files = 0;

  constructor(
    private readonly host: Engine,
    private readonly heal: Heal,
    private readonly tool: Tool = "docker run",
    /** What every release has. */
    private readonly base: Spec = {},
  ) {
    super(host, NAME, 8100);
  }

  policy(service: object = {}, document: object = {}): void {
    const selector = this.tool === "Compose" ? { compose: "shop/web" } : { container: NAME };
    const web = { ...selector, allow: ["rollback", "emergency"], http: [{ url: this.url }], ...service };
    this.heal.policy({ defaults: { soak: "0s", tolerate: "200ms" }, services: { web }, ...document });
  }

  /** Deploys a sound release, and has a pass record it. */
  async establish(service: object = {}, spec: Spec = {}): Promise<this> {
    this.policy(service);
    await this.deploySound(spec);
    const { states, stdout } = await this.heal.pass();
    if (states.web !== "healthy") throw new Error(`The release should be known-good:\n${stdout}`);
    return this;
  }

  async deploy(spec: Spec = {}): Promise<void> {
    await succeed(this.command(spec), { env: { DOCKER_HOST: this.host.host } });
  }

  async deploySound(spec: Spec = {}): Promise<void> {
    await this.deploy(spec);
    await waitFor("the release to serve", () => this.serves());
  }

  /** A pass leaves a young container alone, so this waits until it no longer counts as starting. */
  async deployBad(settleMs = SETTLE_MS): Promise<void> {
    await this.deploy(BAD);
    await this.reachesAge(settleMs);
  }

  command(spec: Spec = {}): string[] {
    const whole = { image: APP_IMAGE, ...this.base, ...spec, env: { ...this.base.env, ...spec.env } };
    return this.tool === "Compose" ? this.composeUp(whole) : this.dockerRun(whole);
  }

  /** Each container of the service as "NAME STATE", without the swap's id. */
  async containers(): Promise<string[]> {
    const listed = await this.host.api.listContainers({ all: true, filters: { name: ["shop-web"] } });
    return listed
      .map(({ Names, State }) => `${Names[0]?.slice(1).replace(/(\.heal-\w+)-\w+$/, "$1")} ${State}`)
      .sort();
  }

  /** By the app's own record: did one start while another had not stopped? A crash also reads so. */
  overlapped(): boolean {
    return /start,(stopping,)?start/.test(this.history().join());
  }

  releaseFiles(): string[] {
    const folder = join(this.heal.stateDir, "releases", "web");
    return readdirSync(folder).map((id) => join(folder, id, "release.json"));
  }

  async page(): Promise<string> {
    return (await fetch(this.pageUrl)).text();
  }

  private get published(): string {
    return `${this.host.address}:${this.port}:8080`;
  }

  private dockerRun({
    image = "",
    env,
    labels,
    prelude,
    flags = [],
    networks = {},
    networkMode,
  }: Spec): string[] {
    const pairs = (flag: string, values = {}): string[] =>
      Object.entries(values).map(([key, value]) => `--${flag}=${key}=${value}`);
    const [first, ...others] = Object.entries(networks);
    const create = [
      ...[`--name=${NAME}`, "--restart=always", `--volume=${this.stateDir}:/state`, "--volume=/data"],
      networkMode ? `--network=${networkMode}` : `--publish=${this.published}`,
      ...(first ? [`--network=${first[0]}`, ...first[1].map((alias) => `--network-alias=${alias}`)] : []),
      ...[...pairs("env", env), ...pairs("label", labels), ...flags, image, ...commandOf(prelude)],
    ];
    const script = [
      `(docker stop ${NAME} && docker rm ${NAME}) 2>/dev/null || true`,
      'docker create "$@"',
      ...others.map(
        ([network, aliases]) =>
          `docker network connect ${aliases.map((alias) => `--alias=${alias}`).join(" ")} ${network} ${NAME}`,
      ),
      `docker start ${NAME}`,
    ];
    return ["sh", "-ec", script.join("\n"), "deploy", ...create];
  }

  private composeUp({ image, env, labels, prelude, compose, networks, networkMode }: Spec): string[] {
    const each = (value: (aliases: string[]) => object): object | undefined =>
      networks &&
      Object.fromEntries(Object.entries(networks).map(([name, aliases]) => [name, value(aliases)]));
    const web = {
      image,
      labels,
      environment: env,
      command: prelude && commandOf(prelude),
      restart: "always",
      volumes: [`${this.stateDir}:/state`, "/data"],
      networks: each((aliases) => ({ aliases })),
      ...(networkMode ? { network_mode: networkMode } : { ports: [this.published] }),
      ...compose,
    };
    const file = join(this.heal.dir, `compose-${this.files++}.json`);
    const project = { name: "shop", services: { web }, networks: each(() => ({ external: true })) };
    writeFileSync(file, JSON.stringify(project));
    return ["docker", "compose", "--file", file, "up", "--detach"];
  }
}

function commandOf(prelude: string | undefined): string[] {
  return prelude ? ["/bin/sh", "-c", `${prelude}; exec /bin/app serve`] : [];
}
