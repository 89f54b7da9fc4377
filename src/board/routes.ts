import type { IncomingMessage, ServerResponse } from "node:http";
import type { Scrub } from "../model/secrets.ts";
import type { StateDirectory } from "../store/directory.ts";
import { readDeployPicture } from "../store/last-deploy.ts";
import { carriesToken, cookieFor, namesLoopback } from "./access.ts";
import type { Asset } from "./assets.ts";
import type { Chronicle } from "./chronicle.ts";
import type { FactReader } from "./facts.ts";
import { metricsText } from "./metrics.ts";
import { scrubbedJson } from "./scrubbed-json.ts";
import { rangeOf } from "./shapes.ts";
import { postedToken, searchOf, sendSignIn } from "./sign-in.ts";
import { statesOnly } from "./states-only.ts";
import type { Streams } from "./stream.ts";
import { TOKEN_FILE } from "./token.ts";
import { viewOf } from "./view.ts";

const USUAL_SERVICES = 50;
const FOREIGN_HOST =
  "Without a configured token, the board answers only to localhost and loopback addresses.\nOpen it by such a name, or set HEAL_BOARD_TOKEN.";
const NO_TOKEN =
  "The board's token is missing or wrong.\nEnter it on the page, or send the header Authorization: Bearer TOKEN.";
const HEADERS = {
  "content-security-policy": [
    "default-src 'none'",
    ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
    ...["base-uri", "frame-ancestors", "trusted-types"].map((name) => `${name} 'none'`),
    "form-action 'self'",
    "require-trusted-types-for 'script'",
  ].join("; "),
  "cross-origin-resource-policy": "same-origin",
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

export interface Site {
  directory: StateDirectory;
  tokens(): string[];
  /** No token was configured, so states and metrics are open to every user of the host. */
  isOpen: boolean;
  assets: Map<string, Asset>;
  reader: FactReader;
  chronicle: Chronicle;
  streams: Streams;
  scrub: Scrub;
}

export async function route(site: Site, request: IncomingMessage, response: ServerResponse): Promise<void> {
  for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
  const [, fullPath = "", search] = /^([^?]*)(.*)$/s.exec(request.url ?? "") ?? [];
  // Only the end counts, so a proxy may pass its sub-path on or strip it.
  const path = /(?:\/pictures)?\/[^/]*$/.exec(fullPath)?.[0] ?? "";
  const query = new URLSearchParams(search);
  if (site.isOpen && !namesLoopback(request)) return sendText(response, 403, FOREIGN_HOST);
  const tokens = site.tokens();
  const isForm = request.method === "POST" && path === "/sign-in";
  if (isForm || (path === "/" && query.has("token"))) {
    const cookie = cookieFor(
      isForm ? await postedToken(request) : (query.get("token") ?? ""),
      request,
      tokens,
    );
    if (!cookie) return sendSignIn(response, query, true);
    // Takes the token out of the address bar.
    response.writeHead(303, { "set-cookie": cookie, location: `./${searchOf(query)}` }).end();
    return;
  }
  const isTrusted = carriesToken(request, tokens);
  if (!isTrusted && (!site.isOpen || path.startsWith("/pictures/"))) {
    if (path === "/") return sendSignIn(response, query, false);
    response.setHeader("www-authenticate", "Bearer");
    return sendText(response, 401, NO_TOKEN);
  }
  if (request.method !== "GET" && request.method !== "HEAD") {
    response.setHeader("allow", "GET, HEAD");
    return sendText(response, 405, "The board only reads.\nMake changes with heal's commands.");
  }
  if (path === "/events") return events(site, request, response, query, isTrusted);
  const found = contentAt(site, path, query, isTrusted);
  if (!found)
    return sendText(response, 404, "There is no such page.\nThe board is at /, and its metrics at /metrics.");
  response
    .writeHead(200, { "content-type": found.type, "content-length": found.body.length })
    .end(found.body);
}

export function sendText(response: ServerResponse, status: number, text: string): void {
  response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${text}\n`);
}

function contentAt(site: Site, path: string, query: URLSearchParams, isTrusted: boolean): Asset | undefined {
  const { reader, chronicle, scrub, directory, assets } = site;
  if (path === "/metrics") {
    const body = Buffer.from(metricsText(reader.read(Date.now())));
    return { type: "text/plain; version=0.0.4; charset=utf-8", body };
  }
  if (path === "/view") {
    const wanted = {
      service: query.get("service") ?? undefined,
      filter: query.get("filter") ?? "",
      searchesText: isTrusted,
      range: rangeOf(query.get("range")),
      limit: wholeNumber(query.get("limit")) ?? USUAL_SERVICES,
    };
    const view = viewOf(reader.read(Date.now()), chronicle, wanted);
    const shown = isTrusted ? view : statesOnly(view, directory.path(TOKEN_FILE));
    return { type: "application/json", body: Buffer.from(scrubbedJson(shown, scrub)) };
  }
  const picture =
    path.startsWith("/pictures/") && readDeployPicture(directory, path.slice("/pictures/".length));
  return picture ? { type: "image/png", body: picture } : assets.get(path);
}

async function events(
  { streams }: Site,
  request: IncomingMessage,
  response: ServerResponse,
  query: URLSearchParams,
  withEntries: boolean,
): Promise<void> {
  const given = request.headers["last-event-id"]?.toString() ?? query.get("after");
  const afterSeq = wholeNumber(given);
  if (given && afterSeq === undefined)
    return sendText(response, 400, "The last event's id is not a number.\nSend the id of an event, or none.");
  if (streams.isFull) return sendText(response, 503, "Too many pages follow this board.\nClose one of them.");
  if (request.method === "HEAD") response.writeHead(200, { "content-type": "text/event-stream" }).end();
  else await streams.serve(response, afterSeq, withEntries);
}

function wholeNumber(text: string | null): number | undefined {
  return /^\d{1,15}$/.test(text ?? "") ? Number(text) : undefined;
}
