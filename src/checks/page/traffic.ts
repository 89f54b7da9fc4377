import type { CDPSession, Page, Request, Response } from "playwright-core";
import { messageOf } from "../../model/error.ts";
import { withLowerCaseNames } from "../../model/headers.ts";
import type { PageCheck } from "../../model/page.ts";
import { ownHeaders } from "../headers.ts";
import { isOwnOrigin } from "./address.ts";

const MOST_ERRORS = 200;

/** What the page's present document has loaded and thrown. */
export interface Traffic {
  status: number;
  /** Chromium's code for why the document did not load. */
  failure?: string;
  pending: Set<Request>;
  /** The page's own scripts and stylesheets that failed, by URL, and how. */
  broken: Map<string, string>;
  /** Other parties' requests that failed: the kind of resource, by URL. */
  foreignFailures: Map<string, string>;
  errors: Set<string>;
  isOwn(url: string): boolean;
}

export function isCode(request: Request): boolean {
  return ["script", "stylesheet"].includes(request.resourceType());
}

export function watchTraffic(page: Page, url: URL): Traffic {
  const site = (host: string): string => host.replace(/^www\./, "");
  let landing = url;
  const traffic: Traffic = {
    status: 0,
    pending: new Set(),
    broken: new Map(),
    foreignFailures: new Map(),
    errors: new Set(),
    isOwn: (other) => isOwnOrigin(other, url) || isOwnOrigin(other, landing),
  };
  const inPage = (request: Request): boolean => request.frame() === page.mainFrame();
  const isDocument = (request: Request): boolean => request.isNavigationRequest() && inPage(request);
  const failed = (request: Request, how: string): void => {
    if (!traffic.isOwn(request.url())) traffic.foreignFailures.set(request.url(), request.resourceType());
    else if (isCode(request) && !traffic.broken.has(request.url())) traffic.broken.set(request.url(), how);
  };
  const onDocument = (response: Response): void => {
    const reached = new URL(response.url());
    if (site(reached.hostname) === site(url.hostname)) landing = reached;
    traffic.status = response.status();
    traffic.failure = undefined;
    for (const each of [traffic.pending, traffic.broken, traffic.foreignFailures, traffic.errors])
      each.clear();
  };
  const onEnd = async (request: Request): Promise<void> => {
    if (!traffic.pending.has(request)) return;
    const response = isCode(request) ? await request.response().catch(() => null) : null;
    const failure = request.failure()?.errorText.replace("net::", "");
    if (response && (await isHtml(response))) failed(request, "was answered with an HTML page");
    // A page may abort a request on purpose.
    else if (failure && failure !== "ERR_ABORTED") failed(request, `did not load (${failure})`);
    traffic.pending.delete(request);
  };

  page.on("request", (request) => {
    if (inPage(request) && !isDocument(request)) traffic.pending.add(request);
  });
  page.on("response", (response) => {
    const request = response.request();
    if (isDocument(request)) onDocument(response);
    else if (traffic.pending.has(request) && response.status() >= 400)
      failed(request, `gave ${response.status()}`);
  });
  page.on("requestfinished", onEnd);
  page.on("requestfailed", (request) => {
    const failure = request.failure()?.errorText.replace("net::", "");
    if (isDocument(request) && failure !== "ERR_ABORTED") traffic.failure = failure;
    void onEnd(request);
  });
  page.context().on("weberror", (thrown) => {
    const { name, message, stack = "" } = thrown.error();
    const frames = stack
      .split("\n")
      .flatMap((line) => /^\s+at .*?(https?:\/\/[^\s/]+\/)/.exec(line)?.[1] ?? []);
    const sources = [thrown.location().url, ...frames].filter((source) => /^https?:/.test(source));
    const isForeign = sources.length > 0 && !sources.some(traffic.isOwn);
    if (!isForeign && traffic.errors.size < MOST_ERRORS)
      traffic.errors.add(name ? `${name}: ${message}` : message);
  });
  return traffic;
}

async function isHtml(response: Response): Promise<boolean> {
  if (!response.ok() || !response.headers()["content-type"]?.includes("text/html")) return false;
  // A real script that is only labelled as HTML still runs. The browser keeps no body that it refused.
  return /^\s*<(?:!doctype|[a-z])/i.test(await response.text().catch(() => "<html>"));
}

/**
 * Adds the check's headers to each request for its own origin. Playwright's own ways would
 * carry them along a redirect to anywhere. `refused` resolves if the browser rejects one of them.
 */
export async function sendOwnHeaders(
  session: CDPSession,
  check: PageCheck,
): Promise<{ refused: Promise<void> }> {
  const url = new URL(check.url);
  const own = ownHeaders(check);
  let refuse = (): void => undefined;
  const refused = new Promise<void>((resolve) => {
    refuse = resolve;
  });
  if (Object.keys(own).length === 0) return { refused };
  session.on("Fetch.requestPaused", ({ requestId, request }) => {
    // Set from here, the referrer would follow a redirect to another site with its query intact.
    const { authorization, referer: _leftToBrowser, ...theirs } = withLowerCaseNames(request.headers);
    // A token that the page's script sends is what its API expects.
    const merged = Object.entries({ ...theirs, ...own, ...(authorization && { authorization }) });
    const headers = isOwnOrigin(request.url, url)
      ? merged.map(([name, value]) => ({ name, value }))
      : undefined;
    session.send("Fetch.continueRequest", { requestId, headers }).catch((error) => {
      if (/header/i.test(messageOf(error))) refuse();
    });
  });
  await session.send("Fetch.enable", { patterns: [{ urlPattern: `*://${url.hostname}*` }] });
  return { refused };
}
