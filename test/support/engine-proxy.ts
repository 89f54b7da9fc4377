import { readFileSync } from "node:fs";
import {
  createServer,
  request as forward,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from "node:http";
import { createServer as createTlsServer } from "node:https";
import { connect } from "node:net";
import { type Duplex, pipeline } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { type Listening, listen } from "./server.ts";

type Fault = "hang" | "drop-mid-reply" | "lose-reply" | "forbid";

const VERSIONED = /^\/v(\d+\.\d+)/;
const minor = (version: string): number => Number(version.split(".")[1]);

/**
 * Stands between heal and an engine, for faults that a real one cannot be made to show.
 * Patterns match requests in the form "POST /containers/ID/restart?t=10", without the API version.
 */
export class EngineProxy {
  readonly requests: string[] = [];
  /** A value for DOCKER_HOST. */
  host = "";
  private faults: { pattern: RegExp; fault: Fault }[] = [];
  private hooks: { pattern: RegExp; hook: () => unknown }[] = [];
  private versions?: { min: string; max: string };
  private aged = false;
  private readonly servers: Listening[] = [];

  constructor(private readonly socketPath: string) {}

  async open(): Promise<this> {
    this.host = await this.serve(createServer());
    return this;
  }

  /** Also listens with TLS, demanding a client certificate, and gives that DOCKER_HOST. */
  openTls(certificateDir: string): Promise<string> {
    const [ca, cert, key] = ["ca", "cert", "key"].map((name) =>
      readFileSync(`${certificateDir}/${name}.pem`),
    );
    return this.serve(createTlsServer({ ca, cert, key, requestCert: true }));
  }

  /** With `drop-mid-reply` and `lose-reply` the engine does carry out the request. */
  fail(fault: Fault, pattern = /./): void {
    this.faults.push({ pattern, fault });
  }

  recover(): void {
    this.faults = [];
  }

  /** Holds the next matching request until `hook` is done. */
  before(pattern: RegExp, hook: () => unknown): void {
    this.hooks.push({ pattern, hook });
  }

  /** Poses as an engine that speaks only these API versions. */
  limitVersions(min: string, max: string): void {
    this.versions = { min, max };
  }

  /** Lists each running container as if it had been up for hours. */
  ageContainers(): void {
    this.aged = true;
  }

  /** The requests that could change something. */
  writes(): string[] {
    return this.requests.filter((line) => !/^(GET|HEAD) /.test(line));
  }

  close(): void {
    for (const server of this.servers) server.close();
  }

  private async serve(server: Server): Promise<string> {
    server.on("request", (request, response) => this.handle(request, response));
    server.on("upgrade", (request, socket, head) => this.tunnel(request, socket, head));
    const listening = await listen(server);
    this.servers.push(listening);
    return `tcp://127.0.0.1:${listening.port}`;
  }

  private async admit({ method, url = "" }: IncomingMessage): Promise<Fault | undefined> {
    const line = `${method} ${url.replace(VERSIONED, "")}`;
    this.requests.push(line);
    const due = this.hooks.find(({ pattern }) => pattern.test(line));
    this.hooks = this.hooks.filter((entry) => entry !== due);
    await due?.hook();
    return this.faults.find(({ pattern }) => pattern.test(line))?.fault;
  }

  private async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // Sent on in one piece: an engine that has already answered and closed would refuse a later write.
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const fault = await this.admit(request);
    if (fault === "hang") return;
    if (fault === "forbid") {
      // What docker-socket-proxy answers.
      response.writeHead(403, { "content-type": "text/html" });
      response.end(
        "<html><body><h1>403 Forbidden</h1>\nRequest forbidden by administrative rules.\n</body></html>",
      );
      return;
    }
    if (this.answerVersion(request, response)) return;

    const { method, headers, url = "" } = request;
    const path = this.versions ? url.replace(VERSIONED, "") : url;
    const upstream = forward(
      { socketPath: this.socketPath, method, path, headers, agent: false },
      (reply) => {
        // heal was killed meanwhile.
        if (response.destroyed) return reply.resume();
        if (fault === "lose-reply") return response.destroy();
        if (this.aged && url.includes("/containers/json"))
          return text(reply).then((list) => response.end(list.replace(/"Up [^"(]*/g, '"Up 3 hours ')));
        response.writeHead(reply.statusCode ?? 502, reply.headers).flushHeaders();
        if (fault !== "drop-mid-reply") return pipeline(reply, response, () => {});
        return reply.once("data", (chunk) => response.write(chunk.subarray(0, 1), () => response.destroy()));
      },
    );
    upstream.on("error", () => response.destroy());
    upstream.end(body);
  }

  private answerVersion({ url = "" }: IncomingMessage, response: ServerResponse): boolean {
    if (!this.versions) return false;
    const { min, max } = this.versions;
    const asked = VERSIONED.exec(url)?.[1] ?? max;
    const answer = (status: number, body: object): true => {
      response.writeHead(status, { "content-type": "application/json", "api-version": max });
      response.end(JSON.stringify(body));
      return true;
    };
    if (minor(asked) < minor(min)) return answer(400, { message: `client version ${asked} is too old` });
    if (minor(asked) > minor(max)) return answer(400, { message: `client version ${asked} is too new` });
    return (
      /\/version\??$/.test(url) && answer(200, { Version: "0.0.0", ApiVersion: max, MinAPIVersion: min })
    );
  }

  private async tunnel(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    await this.admit(request);
    if (client.destroyed) return;
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const engine = connect(this.socketPath);
    engine.write(`${request.method} ${request.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    engine.write(head);
    pipeline(client, engine, client, () => {});
  }
}
