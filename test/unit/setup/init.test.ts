import { describe, expect, test } from "vitest";
import { portsSeenInside } from "../../../src/checks/listening.ts";
import { likelyProtocols, proxyProgram } from "../../../src/setup/init/programs.ts";
import { withoutVersion } from "../../../src/setup/init/versions.ts";
import { containerOf, NOW } from "../../support/facts.ts";
import { load } from "../config/policy-file.ts";
import { init, pages, proxyTo, serve, serveSocket } from "./host.ts";

const PAGE = "<title>Shop</title>";
const COOKIE = { "set-cookie": "session=1" };
const urlOf = (port: number, path: string) => ({ url: `http://127.0.0.1:${port}${path}` });

describe("a server's check", () => {
  test.each([
    ["prefers a health path", { "/": PAGE, "/healthz": "ok" }, { path: "/healthz" }],
    ["is the front page where every path gives that", { "*": PAGE }, { path: "/" }],
    ["passes over a health path that fails", { "/": PAGE, "/health": [503] }, { path: "/" }],
    [
      "follows a redirect within the site",
      { "/": [302, { location: "/login" }], "/login": PAGE },
      { path: "/" },
    ],
    ["takes a 404 for life where there is nothing else", {}, { path: "/", status: [200, 404] }],
    ["never starts sessions", { "/": [200, COOKIE] }, undefined],
    [
      "never starts sessions on the way",
      { "/": [302, { ...COOKIE, location: "/a" }], "/a": PAGE },
      undefined,
    ],
    ["never repeats a refused login", { "*": [401] }, undefined],
    ["never leaves the site", { "/": [302, { location: "http://login.invalid/" }] }, undefined],
    ["is not one that fails", { "*": [500] }, undefined],
  ])("%s", async (_, paths, check) => {
    const port = await pages(paths as never);
    const { api, text } = await init({ api: { port } });
    expect(api.http).toEqual(check && [{ port, ...check }]);
    expect(text.includes("Nothing would notice a hang")).toBe(!check);
  });

  test.each([
    ["curl -f http://localhost:${PORT}/ready || exit 1", "/ready"],
    ["curl 'http://localhost/ready?token=s3cr3t'", "/health"],
  ])("with the healthcheck %s is %s", async (healthcheck, path) => {
    const port = await pages({ "/ready": "yes", "/health": "ok" });
    expect((await init({ api: { port, healthcheck } })).api.http).toEqual([{ port, path }]);
  });

  test("is its URL where it has one, even out of heal's reach", async () => {
    const port = await pages({ "/": PAGE });
    const { web, api, text } = await init({
      web: { port, published: true, unreachable: true },
      api: { port, unreachable: true },
    });
    expect([web.http, api.http]).toEqual([[urlOf(port, "/")], undefined]);
    expect(text).toContain("cannot reach its address: the engine is rootless");
  });

  test("is found on a port that only its healthcheck names", async () => {
    const port = await pages({ "/": PAGE });
    const { api } = await init({ api: { healthcheck: `wget -qO- 127.0.0.1:${port}/` } });
    expect(api.http).toEqual([{ port, path: "/" }]);
  });

  test("is left out where it hangs, and a server that greets is sent nothing", async () => {
    const heard: unknown[] = [];
    const { hung, mail } = await init({
      hung: { port: await serve(() => undefined) },
      mail: {
        port: await serveSocket((socket) =>
          socket.on("data", (data) => heard.push(data)).write("220 mail\r\n"),
        ),
      },
    });
    expect([hung.http, hung.tcp, mail.http, mail.tcp, heard]).toEqual([
      undefined,
      undefined,
      undefined,
      undefined,
      [],
    ]);
  });
});

describe("a proxy", () => {
  test("has no check that its upstreams could fail, and each of them gets its URL", async () => {
    const api = await pages({ "/api/health": "ok" });
    const web = await serve((_, response) => response.end(`Rendered at ${performance.now()}`));
    const port = await proxyTo((path) => (path.startsWith("/api") ? api : web));
    const policy = await init({ api: { port: api }, web: { port: web }, nginx: { port, published: true } });
    expect(policy.nginx).toEqual({ compose: "shop/nginx", allow: ["start", "restart"] });
    expect(policy.api).toMatchObject({ behind: "nginx", http: [{ port: api }, urlOf(port, "/api/health")] });
    expect(policy.web).toMatchObject({ behind: "nginx", http: [{ port: web }, urlOf(port, "/")] });
  });

  test.each([
    ["its command", { command: "socat - TCP:app:PORT", imageId: "app" }],
    ["its dependency", { dependsOn: "app" }],
  ])("of an unknown kind is told by %s", async (_, sign) => {
    const app = await pages({ "/": PAGE });
    const command = "command" in sign ? sign.command.replace("PORT", `${app}`) : "";
    const gate = { ...sign, command, port: await proxyTo(() => app), published: true };
    expect((await init({ app: { port: app }, gate })).app.behind).toBe("gate");
  });

  test("is not an application that answers /health like its dependency", async () => {
    const port = await pages({ "/health": "ok", "/": PAGE });
    const { web, api } = await init({
      web: { port, published: true, dependsOn: "api" },
      api: { port: await pages({ "/health": "ok" }) },
    });
    expect([web.http, api.behind]).toEqual([[urlOf(port, "/health")], undefined]);
  });

  test("whose upstream cannot be told is asked only what it answers itself", async () => {
    const [one, two] = [await pages({ "/health": "ok" }), await pages({ "/health": "ok" })];
    const port = await proxyTo(() => one);
    const policy = await init({ one: { port: one }, two: { port: two }, nginx: { port, published: true } });
    expect([policy.one.behind, policy.two.behind, policy.nginx.http]).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(policy.nginx.tcp).toMatchObject([{ port, expect: "HTTP/1.1 400" }]);
  });

  test("gives its page to a dependency that speaks no HTTP", async () => {
    const port = await pages({ "/": PAGE });
    const { php } = await init({
      php: { port: await serveSocket((socket) => socket.on("data", () => socket.destroy())) },
      nginx: { port, published: true, dependsOn: "php" },
    });
    expect(php).toMatchObject({ behind: "nginx", http: [urlOf(port, "/")] });
  });

  test("that only serves files is checked like any server", async () => {
    const port = await pages({ "/": [200, { "last-modified": new Date(NOW).toUTCString() }] });
    const { nginx } = await init({
      nginx: { port, published: true },
      api: { port: await pages({ "/health": "ok" }) },
    });
    expect(nginx.http).toEqual([urlOf(port, "/")]);
  });
});

test("a store gets `start` only, and Redis on any port is sent no HTTP", async () => {
  const heard: string[] = [];
  const port = await serveSocket((socket) =>
    socket.on("data", (data) => {
      heard.push(`${data}`);
      socket.write("-NOAUTH Authentication required.\r\n");
    }),
  );
  const { cache, mongo, exporter } = await init({
    cache: { port, command: "redis-server --port 7000" },
    mongo: { imageName: "docker.io/library/mongo:7" },
    exporter: { imageName: "oliver006/redis_exporter" },
  });
  expect(cache).toMatchObject({ allow: ["start"], tcp: [{ port, speaks: "redis" }] });
  expect(heard.join()).not.toContain("GET");
  expect([mongo.allow, exporter.allow]).toEqual([["start"], ["start", "restart"]]);
});

test.each([
  ["create-site", {}, true, false],
  ["create-site", { restart: "always" }, false, true],
  ["create-site", { startedAtMs: NOW - 7_200_000 }, false, true],
  ["import-worker", {}, false, true],
  ["indexer", {}, "maybe", true],
  ["indexer", { restart: "unless-stopped" }, false, true],
  ["schema", { status: "exited" }, true, false],
] as const)("%s with %o: a job is %s, repaired is %s", async (name, facts, isJob, isRepaired) => {
  const policy = await init({
    [name]: facts,
    api: { restart: "always", dependsOn: "schema:service_completed_successfully" },
  });
  expect([policy[name].one_shot ?? false, policy[name].allow !== undefined]).toEqual([isJob, isRepaired]);
});

describe("a name with a version", () => {
  test.each([
    ["shop-web-a1b2c3d", "shop-web"],
    ["shop-web-a1b2c3d_uncommitted_0f0f", "shop-web"],
    ["api_v12", "api"],
    ["api-1.4.2", "api"],
    ["api.20300101", "api"],
    ["api-green", "api"],
    ["api-2", "api-2"],
    ["web-facade", "web-facade"],
    ["my-bluesky", "my-bluesky"],
  ])("%s is %s", (name, stem) => expect(withoutVersion(name)).toBe(stem));

  test("is selected by a label that no other service has, if there is one", async () => {
    const policy = await init({
      "shop-web-a1b2c3d": { labels: { heal: "true", role: "web", service: "shop" }, status: "exited" },
      "shop-web-e4f5a6b": { labels: { heal: "true", role: "web", service: "shop" } },
      "shop-mail-e4f5a6b": { labels: { heal: "true", role: "mail", service: "shop" } },
      "blog-v2": { labels: { maintainer: "me" } },
    });
    expect([policy["shop-web"].label, policy["shop-mail"].label]).toEqual(["role=web", "role=mail"]);
    expect(policy["blog-v2"].container).toBe("blog-v2");
  });
});

test("`heal=false` leaves a container out, and an odd label stays one value", async () => {
  const labels = {
    "com.docker.compose.project": "shop",
    "com.docker.compose.service": "true",
    "com.docker.compose.oneoff": "False",
    "com.docker.compose.config-hash": "1",
  };
  const { text, ...services } = await init({ odd: { labels }, other: { labels: { heal: "false" } } });
  expect(Object.keys(services)).toEqual(["true"]);
});

test("a container that has Compose's labels only from its image is selected by name", async () => {
  const labels = { "com.docker.compose.project": "shop", "com.docker.compose.service": "api" };
  expect((await init({ copy: { labels } })).copy.container).toBe("copy");
});

test("what the comments offer is valid once uncommented", async () => {
  const api = await pages({ "/": PAGE });
  const { text } = await init({
    api: { port: api },
    nginx: { port: await proxyTo(() => api), published: true },
    worker: {},
  });
  const edited = text.replace(/^ {4}allow:.*\n/gm, "").replace(/^( *)# ( *(?:[a-z_A-Z]+:|- ))/gm, "$1$2");
  const policy = load(edited, {
    HEAL_WEBHOOK: "http://127.0.0.1/hook",
    HEAL_HEARTBEAT: "http://127.0.0.1/beat",
  });
  const [web, nginx, worker] = policy.services;
  expect(web?.allow.map(({ action }) => action)).toEqual([
    "start",
    "restart",
    "trial",
    "rollback",
    "emergency",
  ]);
  expect([web?.pages.length, nginx?.remedies.has("reload"), worker?.direct[0]?.kind]).toEqual([
    1,
    true,
    "exec",
  ]);
  expect(policy.heartbeat).toBeDefined();
});

test.each([
  [{ image: "nginx:1.27-alpine", command: "" }, "nginx"],
  [{ image: "shop-proxy", command: "/docker-entrypoint.sh /usr/sbin/nginx -g daemon off;" }, "nginx"],
  [{ image: "nginx/nginx-prometheus-exporter", command: "" }, undefined],
])("%o is the proxy %s", (program, name) => expect(proxyProgram(program)).toBe(name));

test("a store's usual port counts for more than its command", () => {
  expect(likelyProtocols(3306, { image: "db", command: "wait-for redis" })).toEqual(["mysql"]);
});

test("the ports seen inside a container leave out those on loopback, such as Docker's own DNS", async () => {
  const line = (address: string) =>
    `  0: ${address} 00000000:0000 0A 00000000:00000000 00:00000000 00000000 0 0 12 1`;
  const output = [line("00000000:1B9E"), line("0B00007F:A001")].join("\n");
  const inventory = { exec: async () => ({ kind: "exited", exitCode: 0, output }) };
  expect(await portsSeenInside(containerOf(), inventory as never, 1000)).toEqual([7070]);
});
