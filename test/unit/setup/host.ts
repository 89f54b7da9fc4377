import { once } from "node:events";
import { createServer, type RequestListener, request } from "node:http";
import { createServer as createSocketServer, type Server, type Socket } from "node:net";
import { onTestFinished } from "vitest";
import { parse } from "yaml";
import { systemClock } from "../../../src/cli/clock.ts";
import type { Container } from "../../../src/model/container.ts";
import { draftPolicy } from "../../../src/setup/init/init.ts";
import { containerOf, NOW, snapshotOf } from "../../support/facts.ts";
import { listen } from "../../support/server.ts";
import { load } from "../config/policy-file.ts";

export interface Described extends Partial<Container> {
  port?: number;
  published?: boolean;
  command?: string;
  healthcheck?: string;
  dependsOn?: string;
  restart?: string;
  unreachable?: boolean;
}

async function portOf(server: Server): Promise<number> {
  const { port, close } = await listen(server);
  onTestFinished(close);
  return port;
}

export const serve = (listener: RequestListener) => portOf(createServer(listener));
export const serveSocket = (listener: (socket: Socket) => void) =>
  portOf(createSocketServer((socket) => listener(socket.on("error", () => undefined))));

/** Serves a body, or a status and headers, for each path, and 404 for any other. */
export function pages(paths: Record<string, string | [number, object?]>): Promise<number> {
  return serve(({ url = "" }, response) => {
    const page = paths[url] ?? paths["*"] ?? [404];
    if (typeof page !== "string") response.writeHead(page[0], { ...page[1] }).end();
    else
      response
        .writeHead(200, { "content-type": page.startsWith("<") ? "text/html" : "text/plain" })
        .end(page);
  });
}

export function proxyTo(upstreamOf: (path: string) => number): Promise<number> {
  return serve(async ({ url: path = "" }, response) => {
    const [answer] = await once(
      request({ host: "127.0.0.1", port: upstreamOf(path), path }).end(),
      "response",
    );
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  });
}

/** A container with no server has no address, which keeps init's search away from this machine's own ports. */
const ipsOf = ({ port, healthcheck }: Described) => (port || healthcheck ? ["127.0.0.1"] : []);

/** Runs `heal init` on services of one Compose project, whose ports are servers on loopback. */
export async function init(services: Record<string, Described>) {
  const containers = Object.entries(services).map(
    ([name, { port, published, dependsOn = "", restart = "no", ...rest }]) =>
      containerOf({
        name,
        imageId: name,
        imageName: name,
        startedAtMs: NOW - 60_000,
        restartPolicy: { name: restart, maxRetries: 0 },
        labels: {
          "com.docker.compose.project": "shop",
          "com.docker.compose.service": name,
          "com.docker.compose.oneoff": "False",
          "com.docker.compose.config-hash": "1",
          "com.docker.compose.depends_on": dependsOn,
        },
        addresses: [{ network: "shop_default", networkId: "shop", ip: "127.0.0.1" }],
        exposedPorts: port ? [port] : [],
        ports:
          port && published
            ? [{ hostIp: "0.0.0.0", hostPort: port, containerPort: port, protocol: "tcp", fixed: true }]
            : [],
        ...rest,
      }),
  );
  const described = (id: string) => services[id.replace("id-", "")] ?? {};
  const engine = {
    reader: { snapshot: async () => snapshotOf(containers) },
    inventory: {
      recipe: async (id: string) => ({
        config: {
          Cmd: [described(id).command],
          Healthcheck: { Test: ["CMD-SHELL", described(id).healthcheck] },
        },
      }),
      reach: async ({ id }: Container) =>
        described(id).unreachable
          ? { problem: "the engine is rootless", cure: "" }
          : { ips: ipsOf(described(id)) },
      exec: async () => ({ kind: "exited", exitCode: 1, output: "" }),
      logLines: async () => [],
    },
  };
  const text = await draftPolicy(engine as never, systemClock);
  load(text);
  return { text, ...parse(text).services };
}
