import { createServer, type IncomingHttpHeaders, type IncomingMessage, request } from "node:http";
import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import { type Listening, listen } from "../../test/support/server.ts";

export interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
  body: string | Buffer;
}

export interface Asked {
  path: string;
  /** What the browser wants it for: `document`, `script`, `style`, or `empty` for data. */
  use: string;
  /** Gets the application's own answer. */
  forward(path?: string): Promise<Answer>;
}

/** Gives another answer than the application's, or nothing to let the request through. */
export type Tamper = (asked: Asked) => Promise<Answer | "hang" | "reset" | undefined>;

export function answer(status: number, type: string, body: string): Answer {
  return { status, headers: { "content-type": type }, body };
}

export function startProxy(port: number, tamper: Tamper): Promise<Listening> {
  const send = (from: IncomingMessage, path = from.url): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      const headers = { ...from.headers, "accept-encoding": "identity" };
      from.pipe(
        request({ host: "127.0.0.1", port, path, method: from.method, headers, agent: false }, resolve).on(
          "error",
          reject,
        ),
      );
    });
  const server = createServer(async (from, to) => {
    const forward = async (path?: string): Promise<Answer> => {
      const got = await send(from, path);
      return { status: got.statusCode ?? 502, headers: got.headers, body: await buffer(got) };
    };
    try {
      const changed = await tamper({
        path: from.url ?? "",
        use: `${from.headers["sec-fetch-dest"]}`,
        forward,
      });
      if (changed === "hang") return;
      if (changed === "reset") return to.destroy();
      if (!changed) {
        const got = await send(from);
        return got.on("error", () => to.destroy()).pipe(to.writeHead(got.statusCode ?? 502, got.headers));
      }
      const { "transfer-encoding": _chunked, ...headers } = changed.headers;
      to.writeHead(changed.status, { ...headers, "content-length": Buffer.byteLength(changed.body) }).end(
        changed.body,
      );
    } catch {
      to.destroy();
    }
  });
  server.on("upgrade", async (from, socket) => {
    socket.on("error", () => undefined);
    const forward = async (): Promise<Answer> => answer(502, "text/plain", "");
    const changed = await tamper({ path: from.url ?? "", use: "empty", forward });
    if (changed === "hang") return;
    if (changed) return socket.end(changed === "reset" ? "" : `HTTP/1.1 ${changed.status} No\r\n\r\n`);
    const upstream = connect(port, "127.0.0.1").on("error", () => socket.destroy());
    const headers = Object.entries(from.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${from.url} HTTP/1.1\r\n${headers.join("")}\r\n`);
    socket.pipe(upstream).pipe(socket);
  });
  return listen(server);
}
