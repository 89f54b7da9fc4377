import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PNG } from "pngjs";
import { afterAll, describe, expect, test } from "vitest";
import { findBrowser } from "../../src/checks/page/browser.ts";
import { checkPages, type PageSetting } from "../../src/checks/page/page.ts";
import type { PageCheck, PageResult } from "../../src/model/page.ts";
import { OTHER, page, SHOP, script } from "../fixtures/pages/parts.ts";
import { checkOf, type Site, startSite } from "../fixtures/pages/site.ts";
import { waitFor } from "../support/wait.ts";
import { SETTING, startSites } from "./page-sites.ts";

const { site, other } = await startSites();
const dir = mkdtempSync(join(tmpdir(), "heal-pages-"));
afterAll(() => rmSync(dir, { recursive: true }));

function check(checks: PageCheck[], own: Partial<PageSetting> = {}): Promise<PageResult[]> {
  return checkPages(
    checks.map((each) => ({ check: each })),
    { ...SETTING, ...own },
  );
}

function said(verdict: PageResult["verdict"], reason: RegExp): object {
  return { verdict, detail: expect.stringMatching(reason) };
}

function program(name: string, body = ""): string {
  const path = join(dir, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** Chromium, behind a script that notes its process id. */
function traced(name: string): { browser: string; pid(): number } {
  const browser = program(name, `echo $$ >"$0.pid"; exec chromium "$@"`);
  return { browser, pid: () => Number(readFileSync(`${browser}.pid`, "utf8")) };
}

describe("page checks", { concurrent: false }, () => {
  test("look for a browser in the setting, HEAL_BROWSER, PATH and Playwright's cache, in that order", async () => {
    program("home/.cache/ms-playwright/chromium-999/chrome-linux/chrome");
    const cached = program("home/.cache/ms-playwright/chromium-1200/chrome-linux64/chrome");
    const [named, variable, onPath] = [program("named"), program("variable"), program("bin/google-chrome")];
    const env = { HOME: join(dir, "home"), PATH: join(dir, "bin") };
    expect(await findBrowser(named, { ...env, HEAL_BROWSER: variable })).toEqual({ path: named });
    expect(await findBrowser(undefined, { ...env, HEAL_BROWSER: variable })).toEqual({ path: variable });
    expect(await findBrowser(undefined, env)).toEqual({ path: onPath });
    expect(await findBrowser(undefined, { HOME: env.HOME })).toEqual({ path: cached });
    expect(await findBrowser(undefined, { ...env, HEAL_BROWSER: dir })).toHaveProperty("cure");
    expect(await findBrowser(undefined, { HOME: dir })).toHaveProperty("problem", "no browser was found");
  });

  test("are unknown when the browser is missing or cannot start", async () => {
    const checks = [checkOf(site.add(page(SHOP)))];
    const broken = program("broken", "echo 'libnss3.so: cannot open' >&2; exit 127");
    expect(await check(checks, { browser: join(dir, "none") })).toMatchObject([
      said("unknown", /is missing.*Set the policy/),
    ]);
    expect(await check(checks, { browser: broken })).toMatchObject([
      said("unknown", /could not start.*To see why/),
    ]);
  });

  test("disable every feature of Chromium on Linux that Playwright does", async () => {
    const browser = program("flags", `echo "$@" >"$0.args"; exit 1`);
    await check([checkOf(site.origin)], { browser });
    const lists = readFileSync(`${browser}.args`, "utf8").match(/(?<=--disable-features=)\S+/g) ?? [];
    const [theirs = [], ours] = lists.map((list) => list.split(","));
    expect(ours).toEqual(expect.arrayContaining(theirs.filter((name) => !/^ms|Win$/.test(name))));
  });

  test.for(["killed", "stopped"])("are unknown, and leave no browser, when %s midway", async (how) => {
    const { browser, pid } = traced(how);
    const stop = new AbortController();
    const handlers = process.listenerCount("SIGTERM") + process.listenerCount("SIGINT");
    const url = site.add(page(script(`fetch("/${how}")`)));
    const checking = check([checkOf(url, { timeoutMs: 600_000 })], { browser, signal: stop.signal });
    await waitFor("the page to load", () => site.requests.some((request) => request.url === `/${how}`));
    expect(process.listenerCount("SIGTERM") + process.listenerCount("SIGINT")).toBe(handlers);
    if (how === "killed") process.kill(pid(), "SIGKILL");
    else stop.abort();
    expect(await checking).toMatchObject([said("unknown", how === "killed" ? /crashed/ : /told to stop/)]);
    expect(() => process.kill(pid(), 0)).toThrow("ESRCH");
  });

  test("tell the page's faults from everyone else's", async () => {
    const closed = await startSite();
    closed.close();
    const { browser, pid } = traced("faults");
    const results = await check(
      [
        // The slowest goes first.
        checkOf(site.add(`<!doctype html><link rel="stylesheet" href="/hangs">${SHOP}`), { timeoutMs: 1500 }),
        checkOf(site.add("", 500), { require: ["#a["] }),
        // A label of this length is refused before any query is sent.
        checkOf(`http://${"a".repeat(64)}.invalid/`),
        checkOf(site.add(page(`<script src="${OTHER}/missing.js"></script>`)), { timeoutMs: 1500 }),
        checkOf(site.add(page(SHOP)), { headers: { Host: "shop.test" } }),
        checkOf("no URL"),
        checkOf(closed.origin),
        checkOf(`${site.origin}/hangs`, { timeoutMs: 1000 }),
        checkOf(site.add("", 503)),
      ],
      { browser },
    );
    expect(results).toMatchObject([
      said("fail", /\/hangs did not load within/),
      said("unknown", /"#a\[" is not a CSS selector/),
      said("unknown", /could not look up the name/),
      said("unknown", /is blank, but it waits for http.*missing\.js/),
      said("unknown", /will not send one of its `headers`/),
      said("unknown", /URL is not valid/),
      said("fail", /ERR_CONNECTION_REFUSED/),
      said("fail", /no answer within 1s/),
      said("fail", /gave 503/),
    ]);
    expect(() => process.kill(pid(), 0)).toThrow("ESRCH");
  });

  test("send headers and credentials to the page's origin alone, and never show them", async () => {
    const away = site.add((_request, response) =>
      response.writeHead(302, { location: `${other.origin}/fine.js?hop` }).end(),
    );
    const url = site.add(
      page(`${SHOP}<script src="/fine.js?own"></script><script src="${away}"></script><img src="${OTHER}/photo.svg">
        ${script(`throw Error("opensesame, hunter-two and querysecret")`)}`),
    );
    const headers = { "X-Door": "opensesame", Cookie: "session=abc" };
    const [result] = await check([
      checkOf(`${url.replace("//", "//ann:hunter-two@")}?k=querysecret`, { headers }),
    ]);
    expect(result).toMatchObject({
      url,
      verdict: "pass",
      errors: ["Error: [secret], [secret] and [secret]"],
    });
    expect(result?.detail).not.toMatch(/opensesame|hunter|querysecret/);
    expect(site.requests.find((request) => request.url === "/fine.js?own")?.headers).toMatchObject({
      "x-door": "opensesame",
      cookie: "session=abc",
      referer: `${url}?k=querysecret`,
      authorization: `Basic ${btoa("ann:hunter-two")}`,
    });
    expect(other.requests.map((request) => request.url)).toEqual(
      expect.arrayContaining(["/fine.js?hop", "/photo.svg"]),
    );
    expect(JSON.stringify(other.requests.map((request) => request.headers))).not.toMatch(
      /opensesame|Basic|session=|querysecret/,
    );
  });

  test("reach one host at each page's own address", async () => {
    const at = (url: string, { port }: Site): PageCheck =>
      checkOf(url, { address: { ip: "127.0.0.1", port } });
    const results = await check([
      at("http://shop.test/fallback-a", site),
      at("http://shop.test/fallback-b", other),
      at("http://127.0.0.2:8080/fallback-c", site),
    ]);
    expect(results.map(({ verdict }) => verdict)).toEqual(["pass", "pass", "pass"]);
    expect(site.requests.find(({ url }) => url === "/fallback-a")?.headers.host).toBe("shop.test");
    expect(other.requests.find(({ url }) => url === "/fallback-b")?.headers.host).toBe("shop.test");
  });

  test("retake in a fresh context before failing", async () => {
    const cookies: unknown[] = [];
    const url = site.add((request, response) => {
      const status = cookies.push(request.headers.cookie) === 1 ? 502 : 200;
      response.writeHead(status, { "content-type": "text/html", "set-cookie": "seen=1" }).end(page(SHOP));
    });
    expect(await check([checkOf(url)])).toMatchObject([said("pass", /failed once first/)]);
    expect(cookies).toEqual([undefined, undefined]);
  });

  test("do not wait out the time of a page that polls, and compare with any baseline", async () => {
    const half = new PNG({ width: 400, height: 500 });
    half.data.fill(255);
    const polling = checkOf(site.add(page(`Open${script(`fetch("/hangs")`)}`)), { timeoutMs: 600_000 });
    const screenshots = [PNG.sync.write(half), Buffer.from("no picture")];
    const [resized, damaged] = await checkPages(
      screenshots.map((screenshot) => ({ check: polling, baseline: { errors: [], screenshot } })),
      SETTING,
    );
    expect(resized?.drift).toBeCloseTo(0.5, 2);
    expect(PNG.sync.read(resized?.diff ?? Buffer.of())).toMatchObject({ width: 800, height: 500 });
    expect(damaged).toMatchObject({ verdict: "pass", drift: undefined });
  });
});
