import { describe, expect, test } from "vitest";
import { withoutImageDefaults } from "../../../src/docker/image-defaults.ts";
import { selects } from "../../../src/incident/selection.ts";
import { writersOf } from "../../../src/incident/shared-data.ts";
import type { Mount } from "../../../src/model/container.ts";
import type { ProbeResult } from "../../../src/model/diagnosis.ts";
import { pageAt, portsFor } from "../../../src/releases/trial/checks.ts";
import { type ComposeUp, parseComposeUp } from "../../../src/releases/trial/command.ts";
import { composePlan } from "../../../src/releases/trial/compose-release.ts";
import { buildCommand, pullCommand, withBuilders } from "../../../src/releases/trial/images.ts";
import { releaseObstacle, schemaObstacle, serviceObstacle } from "../../../src/releases/trial/obstacles.ts";
import { parseProject } from "../../../src/releases/trial/project.ts";
import { judgeTrial } from "../../../src/releases/trial/verdict.ts";
import { containerOf, NOW, serviceOf } from "../../support/facts.ts";

const parse = (line: string) => parseComposeUp(line.split(" "));
const upWith = (options = "") => parse(`docker compose up ${options}`.trim()) as ComposeUp;
const projectOf = (services: object) => {
  const networks = { default: { name: "shop_default" }, back: { name: "shop_back" } };
  const volumes = { data: { name: "shop_data" }, fresh: { name: "shop_fresh" } };
  return parseProject(JSON.stringify({ name: "shop", services, networks, volumes }), "");
};
const replica = (service: string, rest = {}) =>
  containerOf({
    name: `shop-${service}-1`,
    labels: {
      "com.docker.compose.project": "shop",
      "com.docker.compose.service": service,
      "com.docker.compose.config-hash": "1",
    },
    ...rest,
  });

describe("the deploy command", () => {
  test.each([
    ["docker compose up -d", { program: ["docker", "compose"], project: [], services: [] }],
    [
      "/usr/bin/docker-compose up -dV web api",
      { program: ["/usr/bin/docker-compose"], services: ["web", "api"] },
    ],
    ["sudo -E env TAG=2 docker compose up", { program: ["sudo", "-E", "env", "TAG=2", "docker", "compose"] }],
    [
      "docker compose -f ops/a.yml --file=b.yml -pshop --env-file e --profile up up",
      {
        project: ["--file=ops/a.yml", "--file=b.yml", "--project-name=shop", "--env-file=e", "--profile=up"],
        variables: ["--project-directory=ops", "--env-file=e"],
        services: [],
      },
    ],
    [
      "docker compose up --build --pull always -t 5 --scale web=2 --wait web",
      { build: "always", pull: "always", services: ["web"] },
    ],
    ["docker compose --progress plain up --build=false --no-deps web", { build: undefined, noDeps: true }],
  ])("%s", (line, expected) => expect(parse(line)).toMatchObject(expected));

  test.each([
    ["./deploy.sh", "is not `docker compose up`"],
    ["ssh host docker compose up", "is not `docker compose up`"],
    ["docker run tools compose up", "is not `docker compose up`"],
    ["docker compose restart up", "is not `docker compose up`"],
    ["docker --context far compose up", "its own engine"],
    ["env DOCKER_HOST=unix:///other docker compose up", "its own engine"],
    ["docker compose -f - up", "pipe"],
    ["docker compose up --no-recreate", "--no-recreate"],
    ["docker compose --dry-run up", "--dry-run"],
  ])("%s gets no trial", (line, why) => expect(parse(line)).toContain(why));

  test.each([
    ["", { image: "a" }, false, undefined, undefined],
    ["", { image: "a" }, true, "pull web", undefined],
    ["--pull always", { image: "a" }, false, "pull --policy=always web", undefined],
    ["", { image: "a", pull_policy: "always" }, false, "pull web", undefined],
    ["--pull never", { image: "a", pull_policy: "always" }, true, undefined, undefined],
    ["", { build: {} }, false, undefined, undefined],
    ["", { build: {} }, true, undefined, "build web"],
    ["", { image: "a", build: {} }, true, "pull --ignore-pull-failures web", "build web"],
    ["--build", { image: "a", build: {} }, true, undefined, "build web"],
    ["--build", { image: "a" }, false, undefined, undefined],
    ["--no-build", { build: {}, pull_policy: "build" }, false, undefined, undefined],
  ])(
    "up %s of %j (missing: %s) pulls and builds as Compose would",
    (options, web, isMissing, ...expected) => {
      const commands = [pullCommand, buildCommand].map((each) =>
        each(upWith(options), projectOf({ web }), ["web"], isMissing ? ["web"] : []),
      );
      expect(commands.map((argv) => argv?.slice(2).join(" "))).toEqual(expected);
    },
  );

  test.each([
    ["--build", false, undefined, "build worker"],
    ["", true, "pull --ignore-pull-failures web worker", "build worker"],
    ["--build --no-deps web", false, undefined, undefined],
  ])("up %s (missing: %s) of an image that another service builds", (options, isMissing, ...expected) => {
    const up = upWith(options);
    const project = projectOf({
      web: { image: "a" },
      worker: { image: "a", build: {} },
      other: { build: {} },
    });
    const names = withBuilders(up, project, ["web"]);
    const commands = [pullCommand, buildCommand].map((each) =>
      each(up, project, names, isMissing ? names : []),
    );
    expect(commands.map((argv) => argv?.slice(2).join(" "))).toEqual(expected);
  });
});

describe("what stands against a trial", () => {
  const listed = [
    replica("web", { writes: ["volume shop_data", "/srv/uploads"] }),
    replica("db", { writes: ["volume pg"] }),
  ];
  const inventory = {
    hasNetwork: async (name: string) => name === "shop_default",
    hasVolume: async (name: string) => name === "shop_data",
    locate: async (mounts: Mount[]) =>
      mounts
        .filter(({ writable }) => writable)
        .map(({ type, source }) => (type === "volume" ? `volume ${source}` : source)),
  };
  const planOf = (web: object, options = "") => {
    const project = projectOf({ web, db: {}, cache: {}, migrate: {} });
    const source = {
      up: upWith(options),
      project,
      service: "web",
      definition: project.services.web as never,
      image: "site",
    };
    return composePlan(source, listed, inventory);
  };
  const mount = (type: string, source: string, read_only = false) => ({
    volumes: [{ type, source, target: "/d", read_only }],
  });
  const awaits = { depends_on: { migrate: { condition: "service_completed_successfully" } } };
  const fixed = { networks: { default: { ipv4_address: "10.0.0.5" } } };

  test.each([
    ["ports and a name", { ports: [{ target: 80, published: "80" }], container_name: "web" }, {}, undefined],
    ["the host's network", { network_mode: "host" }, {}, "host's network"],
    ["another's network", { network_mode: "service:db" }, {}, "another container's network"],
    ["a new network", { networks: { default: null, back: null } }, {}, "the network shop_back"],
    ["a fixed address", { ...fixed, environment: { PEER: "10.0.0.50" } }, {}, undefined],
    [
      "a fixed address that it binds",
      { ...fixed, command: ["--bind=10.0.0.5:80"] },
      {},
      "fixed address 10.0.0.5",
    ],
    ["the live volume", mount("volume", "data"), {}, "share_data"],
    ["the live volume, shared", mount("volume", "data"), { shareData: true }, undefined],
    ["the live volume, read only", mount("volume", "data", true), {}, undefined],
    ["a new volume", mount("volume", "fresh"), {}, undefined],
    ["a folder inside the live one", mount("bind", "/srv/uploads/new"), {}, "/srv/uploads/new"],
    ["borrowed volumes", { volumes_from: ["db"] }, {}, "the data of shop-db-1"],
    ["a device", { devices: [{}] }, {}, "same devices"],
    ["a job", awaits, {}, "awaits migrate"],
    ["a job that may run", awaits, { jobs: true }, undefined],
    ["a hook before its start", { pre_start: [{}] }, {}, "pre_start"],
    ["a live dependency", { depends_on: { db: { condition: "service_healthy" } } }, {}, undefined],
    ["a new dependency", { depends_on: { cache: { condition: "service_started" } } }, {}, "needs cache"],
    ["a new host in its variables", { environment: { URL: "redis://cache:6379" } }, {}, "needs cache"],
  ])("%s", async (_, web, trial, why) => {
    const { next } = await planOf(web);
    expect(releaseObstacle({ trial }, next, listed)).toEqual(why && expect.stringContaining(why));
  });

  test("with --no-deps the command awaits no job", async () => {
    expect((await planOf(awaits, "--no-deps web")).next.jobs).toEqual([]);
  });

  const http = [{ url: "http://shop/", headers: {}, timeoutMs: 1 }];
  test.each([
    [serviceOf({ http }, ["trial"]), undefined, undefined],
    [serviceOf({ http }), undefined, "not in the allowlist"],
    [serviceOf({ http }, ["trial"]), "paused until noon", "it is paused"],
    [
      serviceOf({ direct: [{ kind: "tcp", port: 1, timeoutMs: 1 }] }, ["trial"]),
      undefined,
      "no HTTP or page check",
    ],
  ])("service %#", (service, hold, why) => {
    expect(serviceObstacle(service, containerOf(), { hold, ownIds: [], nowMs: NOW })).toEqual(
      why && expect.stringContaining(why),
    );
  });

  test.each([
    [undefined, undefined, false],
    ["1", "1", false],
    ["1", "2", true],
    [undefined, "1", true],
  ])("heal.schema from %s to %s", (from, to, stands) => {
    const labels = (value?: string): Record<string, string> => (value ? { "heal.schema": value } : {});
    expect(schemaObstacle({ labels: labels(from) }, labels(to)) !== undefined).toBe(stands);
  });

  test("the trial's Compose file has nothing that draws traffic or touches the live project", async () => {
    const plan = await planOf({
      ...{
        hostname: "web",
        scale: 3,
        restart: "always",
        ports: [{ target: 80 }],
        links: ["db:sql"],
        ipc: "service:db",
      },
      labels: { caddy: "shop.example" },
      environment: { VIRTUAL_HOST: "shop.example", PASSWORD: "a$$b" },
      networks: { default: { aliases: ["www"], ipv4_address: "10.0.0.5", priority: 1 } },
      deploy: { replicas: 3, resources: {} },
      volumes: [...mount("volume", "data").volumes, { type: "volume", source: "fresh", target: "/new" }],
    });
    const { services, networks, volumes, name } = JSON.parse((plan.start("t") as { input: string }).input);
    expect({ name, networks, volumes }).toEqual({
      name: "t",
      networks: { default: { name: "shop_default", external: true } },
      volumes: { data: { name: "shop_data", external: true } },
    });
    expect(services).toEqual({
      t: {
        ...{ image: "site", pull_policy: "never", container_name: "t", devices: [], volumes_from: [] },
        labels: { "heal.role": "trial", heal: "false", autoheal: "false", "traefik.enable": "false" },
        environment: { PASSWORD: "a$$b" },
        networks: { default: { priority: 1 } },
        deploy: { resources: {} },
        volumes: [...mount("volume", "data").volumes, { type: "volume", target: "/new" }],
        external_links: ["shop-db-1:sql"],
        ipc: "container:shop-db-1",
      },
    });
  });
});

test("a trial belongs to no service, and takes over nobody's data", () => {
  const trial = containerOf({ labels: { "heal.role": "trial", app: "shop" }, writes: ["/srv"] });
  expect(selects({ kind: "label", key: "app", value: "shop" }, trial)).toBe(false);
  expect(writersOf(["/srv"], [trial])).toEqual([]);
});

test.each([
  ["passes at once", { ageS: 0, status: 200 }, "answers"],
  ["has exited", { ageS: 0, container: { status: "exited", exitCode: 1 } }, "failed"],
  ["is not listening yet", { ageS: 29 }, "starting"],
  ["never answers", { ageS: 30 }, "failed"],
  ["answers 503 while it starts", { ageS: 29, status: 503 }, "starting"],
  ["has answered 500 for less than `tolerate`", { ageS: 9, status: 500 }, "starting"],
  ["has answered 500 for `tolerate`", { ageS: 10, status: 500 }, "failed"],
  ["answers 500 with a busy CPU", { ageS: 29, status: 500, busy: true }, "starting"],
  ["answers 500, as good releases have", { ageS: 29, status: 500, warmsUp: true }, "starting"],
  ["answers 500 within an explicit `settle`", { ageS: 59, status: 500, settleMs: 60_000 }, "starting"],
  ["cannot be checked", { ageS: 30, verdict: "unknown" }, "unknown"],
] as const)("a trial that %s", (_, row, expected) => {
  const { ageS, status, container, busy = false, warmsUp, settleMs, verdict } = row as Record<string, never>;
  const startedAtMs = NOW - ageS * 1000;
  const probe: ProbeResult = {
    ...{
      kind: "http",
      containerId: "id-web",
      stage: "response",
      detail: "GET /",
      status,
      sentAtMs: NOW,
      tookMs: 1,
    },
    verdict: verdict ?? (status === 200 ? "pass" : "fail"),
  };
  const look = {
    service: serviceOf({ settleMs }),
    container: containerOf({ startedAtMs, ...(container ?? {}) }),
    probes: [probe],
  };
  expect(judgeTrial({ ...look, wrongSinceMs: startedAtMs, busy, warmsUp, nowMs: NOW }).kind).toBe(expected);
});

const published = {
  ports: [{ hostIp: "", hostPort: 80, containerPort: 3000, protocol: "tcp", fixed: true }],
};
const routedTo = (port: number) => ({
  labels: { "traefik.http.services.a.loadbalancer.server.port": `${port}` },
});
test.each([
  ["its published port", published, {}, [3000, 9100], { live: 3000, next: 3000 }],
  [
    "a published port that moves",
    published,
    { ports: [{ published: "80", target: 4000 }] },
    [3000],
    { live: 3000, next: 4000 },
  ],
  ["none, where only another port passes", published, {}, [9100], undefined],
  ["the exposed port behind a proxy", { exposedPorts: [9000] }, {}, [81, 9000], { live: 9000, next: 9000 }],
  ["Traefik's port, which moves", routedTo(9000), routedTo(4000), [81, 9000], { live: 9000, next: 4000 }],
])("a URL is asked at %s", (_, live, next, passing, expected) => {
  expect(
    portsFor({ url: "http://shop/" }, passing, containerOf(live), { labels: {}, variables: {}, ...next }),
  ).toEqual(expected);
});

test("a page behind TLS is asked as its proxy would ask", () => {
  expect(pageAt({ url: "https://shop.example/a", headers: {} } as never, "10.0.0.2", 3000)).toEqual({
    url: "http://shop.example/a",
    headers: { "x-forwarded-proto": "https" },
    address: { ip: "10.0.0.2", port: 3000 },
  });
});

test.each([
  [{ Cmd: ["old"], Entrypoint: [""], Env: ["V=1", "OWN=1"] }, { Env: ["OWN=1"] }],
  [
    { Cmd: ["own"], Entrypoint: [""] },
    { Cmd: ["own"], Env: [] },
  ],
  [
    { Cmd: ["old"], Entrypoint: ["own"] },
    { Cmd: ["old"], Entrypoint: ["own"], Env: [] },
  ],
])("another image keeps only the container's own settings of %j", (config, expected) => {
  const image = { Config: { Cmd: ["old"], Env: ["V=1"] } };
  expect(withoutImageDefaults({ config, labels: {} } as never, image as never).config).toEqual(expected);
});
