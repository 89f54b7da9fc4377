import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Answer, answer, type Tamper } from "./proxy.ts";
import { type Application, INSTALLED, type Servers, type Start } from "./servers.ts";

/** One way in which an application is served. The labels are a model's. */
export interface State {
  name: string;
  broken: boolean;
  /** The name of the state that is its known-good release. */
  after?: string;
  tamper?: Tamper;
  start?: Start;
  path?: string;
}

export const FIRST = "first release";
const HTML = "text/html; charset=utf-8";
const BAD_GATEWAY =
  "<html><body><center><h1>502 Bad Gateway</h1></center><hr><center>nginx</center></body></html>";
const FALLBACK = "<!doctype html><html><body><div id=root></div></body></html>";
const THROW = "window.settings.api.url;\n";
const PHP_SOURCE = "/usr/share/adminer/adminer/db.inc.php";
const DEFAULT_PAGES = {
  nginx: "/usr/share/nginx/html/index.html",
  Apache: join(INSTALLED, "apache2-data/usr/share/apache2/default-site/index.html"),
  Caddy: join(INSTALLED, "caddy/usr/share/caddy/index.html"),
  lighttpd: join(INSTALLED, "lighttpd/usr/share/lighttpd/index.html"),
};

const on =
  (use: string, reply: Awaited<ReturnType<Tamper>>): Tamper =>
  async (asked) =>
    asked.use === use ? reply : undefined;
const edited = (got: Answer, edit: (text: string) => string): Answer => ({
  ...got,
  body: edit(`${got.body}`),
});
const onDocument =
  (edit: (html: string) => string): Tamper =>
  async ({ use, forward }) => {
    if (use !== "document") return undefined;
    const got = edited(await forward(), edit);
    // An operator who adds a tag also allows it.
    delete got.headers["content-security-policy"];
    return got;
  };
const appended = (tags: string): Tamper => onDocument((html) => html + tags);

/** Ends the document after its header, as a server does that dies halfway. */
function belowHeader(error: string): Tamper {
  return onDocument((html) => {
    const header = /^.*?<body.*?<\/(?:header|nav|h1)>/is.exec(html)?.[0];
    return `${header ?? "<!doctype html><div><b>Garden shop</b> <a href=/>Home</a></div>"}${error}`;
  });
}

/** What the real interpreters print. */
function crashes(servers: Servers): Record<string, () => string> {
  const output = (...argv: string[]): string => servers.run("sh", "-c", '"$@" 2>&1 || true', "-", ...argv);
  const php = (code: string, html: number): string =>
    output("php", "-n", "-d", `html_errors=${html}`, servers.write("index.php", `<?php ${code}`));
  const quoted = (text: string): string => `<pre>${text.replaceAll("<", "&lt;")}</pre>`;
  return {
    "PHP's fatal error": () => php("function items() { return connect(); } items();", 1),
    "Python's traceback": () =>
      quoted(output("python3", servers.write("app.py", "import os\nos.environ['DATABASE']"))),
    "PHP's memory error": () => php("ini_set('memory_limit', '4M'); str_repeat('x', 1 << 30);", 0),
    "Node's stack trace": () =>
      quoted(output("node", servers.write("app.js", "try { null.id } catch (e) { console.log(e.stack) }"))),
    "a gateway error": () => "<div><h1>502 Bad Gateway</h1></div>",
  };
}

/** Serves each script under `/RELEASE/`. The releases `missing` and `throws` are broken. */
export const cdn: Tamper = async ({ path, forward }) => {
  const [, release, rest] = /^\/(\w+)(.*)/.exec(path) ?? [];
  const got = release === "missing" ? answer(404, "text/plain", "no such key") : await forward(rest);
  got.headers["access-control-allow-origin"] = "*";
  return release === "throws" ? edited(got, (code) => THROW + code) : got;
};

/** Where a fault has several forms, applications take them in turn, so that no one kind outweighs the rest. */
export function statesOf(
  application: Application,
  turn: number,
  servers: Servers,
  cdnOrigin: string,
): State[] {
  const { backend, bundle, unstyled, earlier, others = [], broken: builds = {}, path = "/" } = application;
  const sound = (name: string, rest: Partial<State> = {}): State => ({
    name,
    broken: false,
    after: FIRST,
    ...rest,
  });
  const broken = (name: string, tamper?: Tamper, rest: Partial<State> = {}): State => ({
    ...sound(name, rest),
    broken: true,
    tamper,
  });
  const inTurn = <T>(forms: Record<string, T>, offset = 0): [string, T] => {
    const entries = Object.entries(forms);
    return entries[(turn + offset) % entries.length] as [string, T];
  };

  const [server, defaultFile] = inTurn(DEFAULT_PAGES);
  const defaultPage = on("document", answer(200, HTML, readFileSync(defaultFile, "utf8")));
  const [served, type] = inTurn({ text: "text/plain", HTML, "a download": "application/octet-stream" });
  const [crash, printed] = inTurn(crashes(servers));
  const optional = appended(`<script async src="/optional/analytics.js"></script>`);
  const lacksOptional: Tamper = async (asked) =>
    asked.path.startsWith("/optional/") ? answer(404, "text/plain", "") : optional(asked);
  const states = [
    sound(FIRST, { after: undefined }),
    sound("unchanged"),
    sound("new colours, a notice and a widget that is away", {
      tamper: appended(`<style>html { filter: invert(1) }</style><div style="position: fixed; bottom: 0">
        We have mended the error in last week's invoices.</div><script src="${cdnOrigin}/missing/widget.js" async></script>`),
    }),
    sound("an optional script is missing", { after: undefined, tamper: lacksOptional }),
    sound("it is still missing", { after: "an optional script is missing", tamper: lacksOptional }),
    ...others.map((other) => sound(`redesigned as ${other}`, { path: other })),
    broken(`${server}'s default page`, defaultPage, turn % 3 === 0 ? { after: undefined } : {}),
    broken(`PHP source as ${served}`, on("document", answer(200, type, readFileSync(PHP_SOURCE, "utf8")))),
    broken(`${crash} below the header`, belowHeader(printed())),
    ...Object.entries(builds).map(([name, start]) => broken(name, undefined, { start })),
    ...Object.entries(builds)
      .slice(0, 1)
      .map(([name, start]) => broken(`${name} in a first release`, undefined, { start, after: undefined })),
  ];
  if (!unstyled) states.push(broken("stylesheets give 404", on("style", answer(404, "text/plain", ""))));
  if (earlier)
    states.push(
      sound("earlier version", { start: earlier, after: undefined }),
      sound("upgrade", { after: "earlier version" }),
    );

  if (backend) {
    let count = 0;
    const [how, reply] = inTurn({
      "gives the fallback page": answer(200, HTML, FALLBACK),
      "drops connections": "reset" as const,
    });
    states.push(
      broken("backend gives 500", on("empty", answer(500, "application/json", `{"error":"internal"}`))),
      broken("backend gives 502", on("empty", answer(502, HTML, BAD_GATEWAY))),
      broken("backend never answers", on("empty", "hang")),
      broken(`backend ${how}`, on("empty", reply)),
      sound("backend is slow", {
        tamper: async ({ use }) => (use === "empty" ? sleep(1200, undefined) : undefined),
      }),
      sound("one request in seven gives 500 or 409", {
        tamper: async ({ use }) =>
          use === "empty" && count++ % 7 === 0
            ? answer(count % 2 ? 500 : 409, "text/plain", "try again")
            : undefined,
      }),
    );
  }

  if (bundle) {
    const edits: Record<string, (got: Answer) => Answer> = {
      "gives 404": () => answer(404, "text/plain", ""),
      throws: (got) => edited(got, (code) => THROW + code),
      "gives the fallback page": () => answer(200, HTML, FALLBACK),
      "is cut short": (got) => edited(got, (code) => code.slice(0, code.length / 2)),
      "is empty": (got) => edited(got, () => ""),
    };
    for (const [how, edit] of [inTurn(edits), inTurn(edits, 2)]) {
      const tamper: Tamper = async ({ use, path, forward }) =>
        use === "script" && bundle.test(path) ? edit(await forward()) : undefined;
      states.push(broken(`bundle ${how}`, tamper));
    }
    const fromCdn = (release: string): Tamper =>
      onDocument((html) =>
        html.replace(/(?<=<script[^>]* src=")[^"]+/g, (src) => {
          const { pathname, search } = new URL(src, `http://page${path}`);
          return bundle.test(pathname) ? `${cdnOrigin}/${release}${pathname}${search}` : src;
        }),
      );
    const [fault, release] = inTurn({ "gives 404": "missing", throws: "throws" });
    states.push(
      sound("bundle moves to a CDN", { tamper: fromCdn("one") }),
      broken(`bundle on a CDN ${fault}`, fromCdn(release), { after: "bundle moves to a CDN" }),
    );
  }
  return states;
}
