import { createServer } from "node:http";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { dispatcherFor } from "../../../src/checks/proxy.ts";
import { chat } from "../../../src/jobs/chat.ts";
import { sendThrough } from "../../../src/notify/channels/index.ts";
import { ping } from "../../../src/notify/heartbeat.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { listen } from "../../support/server.ts";
import { scratchDir } from "../config/policy-file.ts";
import { message } from "./channels/message.ts";

beforeEach(() => {
  for (const name of ["http_proxy", "https_proxy", "no_proxy"])
    for (const spelling of [name, name.toUpperCase()]) vi.stubEnv(spelling, "");
});
afterEach(() => vi.unstubAllEnvs());

/** Serves as proxy and as receiver. It answers plain requests itself, and refuses every tunnel. */
async function server(status = 200, answer = "fine") {
  const seen: string[] = [];
  const note = ({ method, url, headers }) =>
    seen.push([method, url, headers["proxy-authorization"] ?? []].flat().join(" "));
  const http = createServer((request, response) => {
    note(request);
    response.writeHead(status).end(JSON.stringify({ choices: [{ message: { content: answer } }] }));
  }).on("connect", (request, socket) => {
    note(request);
    socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
  });
  const { port, close } = await listen(http);
  onTestFinished(close);
  return { seen, address: `127.0.0.1:${port}` };
}

const post = (url: string) => sendThrough({ type: "webhook", url, headers: {} }, message());
const ask = () =>
  chat(
    { url: "http://model.invalid/v1", model: "m" },
    { instruction: "", question: "", answerTokens: 1 },
    new AbortController().signal,
  );

test.each(["", "http://"])(
  "messages, pings and model calls use a proxy written as %sHOST:PORT",
  async (scheme) => {
    const { seen, address } = await server();
    vi.stubEnv("HTTP_PROXY", scheme + address);
    expect(await post("http://chat.invalid/hook")).toEqual({ kind: "delivered" });
    expect(await ping("http://beat.invalid/up", new StateDirectory(scratchDir()))).toBeUndefined();
    expect(await ask()).toBe("fine");
    expect(seen).toEqual([
      "POST http://chat.invalid/hook",
      "GET http://beat.invalid/up",
      "POST http://model.invalid/v1/chat/completions",
    ]);
  },
);

test("HTTPS goes through a tunnel, with the proxy's login", async () => {
  const { seen, address } = await server();
  vi.stubEnv("https_proxy", `a:b@${address}`);
  expect(await post("https://chat.invalid/hook")).toMatchObject({ kind: "failed" });
  expect(seen).toEqual(["CONNECT chat.invalid:443 Basic YTpi"]);
});

test("a proxy that wants a login fails the delivery", async () => {
  vi.stubEnv("HTTP_PROXY", (await server(407)).address);
  expect(await post("http://chat.invalid/hook")).toMatchObject({ kind: "failed" });
});

test("a model's reply is limited behind a proxy too", async () => {
  vi.stubEnv("HTTP_PROXY", (await server(200, "x".repeat(100_000))).address);
  await expect(ask()).rejects.toMatchObject({ code: "UND_ERR_RES_EXCEEDED_MAX_SIZE" });
});

test.each(["127.0.0.1", "localhost"])("%s is never proxied", async (host) => {
  const [proxy, receiver] = [await server(), await server()];
  vi.stubEnv("HTTP_PROXY", proxy.address);
  await post(`http://${receiver.address.replace("127.0.0.1", host)}/hook`);
  expect([proxy.seen, receiver.seen]).toEqual([[], ["POST /hook"]]);
});

test.each([
  ["http://10.1.2.3/", "a.example, 10.0.0.0/8", "Agent"],
  ["http://[fd00::1]/", "fd00::/8", "Agent"],
  ["http://[::1]/", "", "Agent"],
  ["http://11.1.2.3/", "10.0.0.0/8,10.0.0.0/99,11.0.0.0/x", "EnvHttpProxyAgent"],
])("%s with NO_PROXY=%s gets an %s", (url, NO_PROXY, kind) => {
  expect(dispatcherFor(url, {}, { HTTP_PROXY: "127.0.0.1:9", NO_PROXY }).constructor.name).toBe(kind);
});

test("a variable that is no address is named, and not quoted", async () => {
  vi.stubEnv("HTTPS_PROXY", "ftp://me:hunter2@no where");
  expect(await post("https://chat.invalid/")).toEqual({
    kind: "failed",
    reason: "HTTPS_PROXY is no proxy's address",
  });
  expect(await ping("https://beat.invalid/", new StateDirectory(scratchDir()))).toContain(
    "HTTPS_PROXY is no",
  );
});

test("all runs together ping five times a minute at most", async () => {
  const { seen, address } = await server();
  const root = scratchDir();
  const startMs = Date.now();
  for (let second = 0; second <= 60; second++)
    await ping(`http://${address}/`, new StateDirectory(root), startMs + 1000 * second);
  expect(seen).toHaveLength(5);
});
