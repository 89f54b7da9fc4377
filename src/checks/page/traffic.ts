import type { CDPSession, Page, Request, WebSocket } from "playwright-core";
import { isWebUrl, withoutWww } from "./address.ts";
import { type Exchange, isCode, type PageError, type Traffic } from "./observation.ts";

const MOST_ERRORS = 200;
const MOST_REQUESTS = 2000;
const LONGEST_ERROR = 4000;
const KINDS: Record<string, Exchange["kind"]> = {
  script: "script",
  stylesheet: "stylesheet",
  font: "font",
  fetch: "data",
  xhr: "data",
  eventsource: "data",
  document: "data",
};

type Timed = Omit<Exchange, "ms"> & { startMs: number; endMs?: number };

/** Gives a function that tells what the page has loaded and thrown so far. */
export async function watchTraffic(page: Page, session: CDPSession, url: URL): Promise<() => Traffic> {
  let document: Omit<Traffic, "requests" | "errors"> = { homes: [url.href], status: 0 };
  const requests = new Map<Request | WebSocket, Timed>();
  const errors = new Map<string, PageError>();

  const isDocument = (request: Request): boolean =>
    request.isNavigationRequest() && request.frame() === page.mainFrame();
  const begin = (request: Request | WebSocket, method: string, kind: Exchange["kind"]): void => {
    if (requests.size >= MOST_REQUESTS || !/^(?:http|ws)s?:/.test(request.url())) return;
    requests.set(request, { url: request.url(), method, kind, state: "open", startMs: performance.now() });
  };
  const end = (request: Request | WebSocket, outcome: Partial<Exchange>): void => {
    const exchange = requests.get(request);
    if (exchange?.state === "open")
      Object.assign(exchange, { state: "done", endMs: performance.now() }, outcome);
  };
  const onEnd = async (request: Request): Promise<void> => {
    const failure = request.failure()?.errorText.replace("net::", "");
    // A page may abort a request on purpose.
    const aborted = failure === "ERR_ABORTED";
    if (isDocument(request) && failure && !aborted) document.failure = failure;
    if (isDocument(request) && !failure) await noteSource(request, document);
    const exchange = requests.get(request);
    if (!exchange) return;
    // A redirect goes on as a request of its own.
    if (/^30[1-378]$/.test(`${exchange.status}`)) return void requests.delete(request);
    const body = await oddBody(request, exchange);
    end(request, aborted ? { body, state: "aborted" } : { body, failure });
  };
  const noteError = (text: string, stack: string, caught: boolean, at = ""): void => {
    const frames = stack
      .split("\n")
      .flatMap((line) => /^\s+at .*?(https?:\/\/[^\s)]+?)(?::\d+)*\)?$/.exec(line)?.[1] ?? []);
    const sources = [...new Set([at, ...frames])].filter(isWebUrl);
    const error = {
      text: text.replace(/^Uncaught (?=\w*Error)/, "").slice(0, LONGEST_ERROR),
      sources,
      caught,
    };
    const alike = [...errors.values()].filter((each) => each.caught === caught);
    if (alike.length < MOST_ERRORS) errors.set(JSON.stringify(error), error);
  };

  page.on("request", (request) => {
    const isFrame = request.isNavigationRequest() && request.frame().parentFrame() === page.mainFrame();
    if (isFrame || (request.frame() === page.mainFrame() && !isDocument(request)))
      begin(request, request.method(), KINDS[request.resourceType()] ?? "other");
  });
  page.on("response", (response) => {
    const exchange = requests.get(response.request());
    if (exchange) exchange.status = response.status();
    if (!isDocument(response.request())) return;
    const isSameSite = withoutWww(new URL(response.url()).hostname) === withoutWww(url.hostname);
    document = { homes: isSameSite ? [url.href, response.url()] : document.homes, status: response.status() };
    // A page may move on to its login or error page because a request has failed.
    for (const [request, { kind, status, failure }] of requests) {
      if (kind === "data" && (status || failure)) end(request, {});
      else requests.delete(request);
    }
    errors.clear();
  });
  page.on("requestfinished", onEnd);
  page.on("requestfailed", onEnd);
  page.on("websocket", (socket) => {
    begin(socket, "WS", "data");
    socket.once("framesent", () => end(socket, { status: 101 }));
    socket.once("framereceived", () => end(socket, { status: 101 }));
    socket.once("socketerror", (error) => {
      const status = Number(/\b[45]\d\d\b/.exec(error)?.[0]);
      if (/closed before/.test(error)) end(socket, { state: "aborted" });
      else end(socket, status ? { status } : { failure: /ERR_\w+/.exec(error)?.[0] ?? "no websocket" });
    });
    socket.once("close", () => end(socket, { state: "aborted" }));
  });
  page.context().on("weberror", (thrown) => {
    const { name, message, stack = "" } = thrown.error();
    noteError(name ? `${name}: ${message}` : message, stack, false, thrown.location().url);
  });
  session.on("Runtime.consoleAPICalled", ({ type, args }) => {
    if (type !== "error") return;
    for (const { subtype, description = "" } of args)
      if (subtype === "error") noteError(description.split("\n")[0] ?? "", description, true);
  });
  await session.send("Runtime.enable");

  return () => ({
    ...document,
    requests: [...requests.values()].map(({ startMs, endMs = performance.now(), ...exchange }) => ({
      ...exchange,
      ms: Math.round(endMs - startMs),
    })),
    errors: [...errors.values()],
  });
}

async function noteSource(request: Request, document: Pick<Traffic, "closed" | "written">): Promise<void> {
  const html = await request
    .response()
    .then((response) => response?.text())
    .catch(() => undefined);
  if (html === undefined) return;
  document.closed = /<\/(?:body|html)>/i.test(html);
  document.written = [...html.matchAll(/<script\b[^<>]{0,500}?\ssrc=["']?([^"'\s>]+)/gi)].flatMap(
    ([, src = ""]) => (URL.canParse(src, request.url()) ? new URL(src, request.url()).href : []),
  );
}

async function oddBody(request: Request, exchange: Timed): Promise<Exchange["body"]> {
  const isFile = isCode(exchange);
  const response = isFile || exchange.kind === "data" ? await request.response().catch(() => null) : null;
  if (!response?.ok()) return undefined;
  const headers = response.headers();
  if (isFile && headers["content-length"] === "0") return "empty";
  if (!headers["content-type"]?.includes("text/html")) return undefined;
  // A real script that is only labelled as HTML still runs, and data may be a fragment of HTML.
  const start = isFile ? /^\s*<[!a-z]/i : /^\s*<(?:!doctype|html)/i;
  // The browser keeps no body that it refused.
  return start.test(await response.text().catch(() => (isFile ? "<html>" : ""))) ? "html" : undefined;
}
