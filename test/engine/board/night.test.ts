import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { reportHtml } from "../../../src/cli/deploy/report.ts";
import { StateDirectory } from "../../../src/store/directory.ts";
import { type Running, start } from "../../support/process.ts";
import { sandboxPath } from "../../support/sandbox.ts";
import { listen } from "../../support/server.ts";
import { rolledBack, WEB_IMAGES, writeNight } from "../../unit/board/night.ts";
import { urlOf, useBrowser } from "./browser.ts";
import { keepScreenshot, shopPictures } from "./screenshots.ts";

const { visit, newPage } = useBrowser();
const PHONE = { width: 375, height: 667 };
const SERVICES = ["api", "web", "worker", "search", "cache", "db"];
const boards: Running[] = [];
let pictures: Awaited<ReturnType<typeof shopPictures>>;
let url = "";
let token = "";

async function startBoard(stateDir: string): Promise<string> {
  const policy = join(mkdtempSync(sandboxPath("policy-")), "heal.yml");
  writeFileSync(
    policy,
    `version: 1\nservices:\n${SERVICES.map((name) => `  ${name}: { container: ${name} }\n`).join("")}`,
  );
  const board = start(["heal", "board", "--port", "0", "--state-dir", stateDir, "--policy", policy]);
  boards.push(board);
  return urlOf(board);
}

beforeAll(async () => {
  const directory = new StateDirectory(mkdtempSync(sandboxPath("night-")));
  pictures = await shopPictures(await newPage());
  writeNight(directory, pictures);
  url = await startBoard(directory.root);
  token = readFileSync(directory.path("board-token"), "utf8").trim();
});
afterAll(() => {
  for (const { child } of boards) child.kill("SIGKILL");
});

const open = (query = "", size = { width: 1280, height: 800 }) =>
  visit(`${url}?token=${token}&${query}`, (page) => {
    onTestFinished(() => page.close());
    return page.setViewportSize(size);
  });
const names = (page: Page, section: string) => page.locator(`${section} .name:visible`).allTextContents();

test("the night reads worst first, with its bars, and the filter covers the page and survives a reload", async () => {
  const { page, errors } = await open();
  expect(await names(page, "#services")).toEqual(SERVICES);
  const kinds = (service: string) =>
    page
      .locator(`[data-service="${service}"] .bars i`)
      .evaluateAll((bars) => bars.map((bar) => bar.className));
  expect(await kinds("api")).toEqual(expect.arrayContaining(["up", "unknown", "brief", "down"]));
  expect(await kinds("db")).toContain("planned");
  expect(await page.textContent('[data-service="db"] .uptime span')).toBe("100%");
  expect(await page.locator('[data-service="search"] .pill').allTextContents()).toEqual(["held", "down"]);
  await keepScreenshot(page, "board");

  await page.keyboard.type("/cache");
  await page.getByRole("button", { name: "7d" }).click();
  await page.reload();
  await page.locator("#link.good").waitFor();
  expect(new Set(await names(page, "main"))).toEqual(new Set(["cache"]));
  expect(await page.locator("main section:visible").evaluateAll((all) => all.map(({ id }) => id))).toEqual([
    "services",
    "outages",
    "closed",
    "rules",
    "activity",
  ]);
  expect([await page.inputValue("#filter"), (await kinds("cache")).length]).toEqual(["cache", 56]);
  await page.fill("#filter", "no such thing");
  await page.getByText("Nothing matches the filter.").waitFor();
  expect(errors).toEqual([]);
});

test("a service's page has its outages, response times, releases, whole pictures and log", async () => {
  const { page, errors } = await open();
  await page.locator("#services").getByRole("link", { name: "web" }).click();
  await page.getByRole("heading", { name: "web serves from a known-good release" }).waitFor();
  expect(page.url()).toBe(`${url}?service=web`);
  expect(await page.innerText("#outages")).toMatch(/1m 34s\s+heal's rollback.*#checkout/s);
  expect(await page.innerText("#releases")).toMatch(
    /shop\/web:1\.41\s+current.*9087fd9d80ed.*shop\/web:1\.42/s,
  );
  expect(await page.innerText("#deploys")).toMatch(
    /rolled back.*Deployed: shop\/web:1\.42.*Known good: shop\/web:1\.41/s,
  );
  expect(await page.innerText("#activity")).toContain("Rollback done");
  expect(await page.innerText("main")).not.toContain("api");
  await page.getByRole("img", { name: /^Response time: \d+ ms/ }).waitFor();
  await page.waitForFunction(() => [...document.images].every(({ naturalWidth }) => naturalWidth > 0));
  const shapes = await page
    .locator(".pictures img")
    .evaluateAll((all: HTMLImageElement[]) =>
      all.map((image) =>
        (image.clientWidth / image.clientHeight / (image.naturalWidth / image.naturalHeight)).toFixed(1),
      ),
    );
  expect(shapes).toEqual(["1.0", "1.0", "1.0"]);
  await keepScreenshot(page, "board-service");

  await page.goto(`${url}?service=api`);
  await page.getByRole("button", { name: /90 days, 6[56]% watched.*4 outages/ }).click();
  await page.locator("#outages").getByText("a new container came up").waitFor();
  expect(errors).toEqual([]);
});

test.each(["", "service=api"])(
  "on a phone, the first screen of ?%s has the cause, the tries and the next command",
  async (query) => {
    const { page } = await open(query, PHONE);
    for (const text of [
      "gave 500",
      "restart 2 times",
      "docker logs --tail 100 shop-api-1",
      "heal reset api",
    ]) {
      const box = await page.locator(".incident dl").first().getByText(text).first().boundingBox();
      expect(box && box.y + box.height, text).toBeLessThan(PHONE.height);
    }
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.width);
    if (!query) await keepScreenshot(page, "board-phone", false);
  },
);

test("under a proxy's sub-path, a visitor sees states, types the token, and keeps seven tabs live", async () => {
  const proxy = await listen(
    createServer((asked, answer) => {
      if (!asked.url?.startsWith("/ops/heal/")) return void answer.writeHead(404).end();
      const { method, headers } = asked;
      const onward = request(url + asked.url.slice("/ops/heal/".length), { method, headers }, (reply) =>
        reply.pipe(answer.writeHead(reply.statusCode ?? 502, reply.headers)),
      );
      asked.pipe(onward.on("error", () => answer.destroy()));
    }),
  );
  onTestFinished(() => proxy.close());
  const address = `http://127.0.0.1:${proxy.port}/ops/heal/?service=api`;
  const { page, errors } = await visit(address);
  expect(await page.textContent("h1")).toBe("api is failing");
  expect(await page.textContent("main")).not.toContain("gave 500");
  await page.fill("#token", token);
  await page.keyboard.press("Enter");
  await page.locator(".incident").waitFor();
  expect(page.url()).toBe(address);

  const tabs = [page];
  while (tabs.length < 7) {
    const tab = await page.context().newPage();
    await tab.goto(address.replace("service=api", "filter=api"));
    await tab.locator("#link.good").waitFor();
    tabs.push(tab);
  }
  await tabs.at(-1)?.fill("#filter", "db");
  await tabs.at(-1)?.locator('[data-service="api"]').waitFor({ state: "detached" });
  await page.getByRole("link", { name: "heal" }).click();
  await page.locator('[data-service="db"]').waitFor();
  expect(errors).toEqual([]);
  await page.context().close();
});

test("the first steps stay until heal has run, also once there is a policy", async () => {
  const { page } = await visit(await startBoard(sandboxPath("no-state-yet")));
  expect(await page.textContent("h1")).toBe("heal has not run here yet");
  expect(await page.isVisible("#first-steps")).toBe(true);
  expect(await (await open()).page.isVisible("#first-steps")).toBe(false);
});

test("the deploy's report names both images, and fits a phone", async () => {
  const page = await newPage();
  const facts = { host: "shop-1", atMs: Date.now(), exitCode: 4, images: WEB_IMAGES };
  await page.setViewportSize({ width: 900, height: 600 });
  await page.setContent(reportHtml(rolledBack(pictures, Date.now() - 95_000), facts));
  expect(await page.innerText("main")).toMatch(/Deployed\s+shop\/web:1\.42.*Known good\s+shop\/web:1\.41/s);
  await keepScreenshot(page, "deploy-report");
  await page.setViewportSize(PHONE);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(PHONE.width);
});
