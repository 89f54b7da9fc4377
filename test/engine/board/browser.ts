import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { fetch } from "undici";
import { afterAll, beforeAll } from "vitest";
import { findBrowser, launchBrowser } from "../../../src/checks/page/browser.ts";
import type { Running } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";

export interface Tab {
  page: Page;
  /** Script errors, and breaches of the content security policy. */
  errors: string[];
  loads(): number;
}

/** One Chromium for a test file. */
export function useBrowser() {
  let browser: Browser;
  beforeAll(async () => {
    const found = await findBrowser(undefined, process.env);
    const launched = "problem" in found ? found : await launchBrowser(found.path, []);
    if ("problem" in launched) throw new Error(`${launched.problem}\n${launched.cure}`);
    browser = launched;
  });
  afterAll(() => browser?.close());
  const newPage = async () => (await browser.newContext()).newPage();
  const visit = async (url: string, prepare?: (page: Page) => Promise<unknown>): Promise<Tab> => {
    const page = await newPage();
    const errors: string[] = [];
    let loads = 0;
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => errors.push(error.message));
    page.on(
      "console",
      (message) => /Content Security|Trusted/.test(message.text()) && errors.push(message.text()),
    );
    page.on("domcontentloaded", () => loads++);
    await prepare?.(page);
    // Chromium drops what it is loading when a network device appears, as with each engine and container nearby.
    let wasCut: boolean;
    page.on("requestfailed", (request) => {
      wasCut ||= request.failure()?.errorText === "net::ERR_NETWORK_CHANGED";
    });
    do {
      [wasCut, loads] = [false, 0];
      await page.goto(url).catch((error) => {
        if (!wasCut) throw error;
      });
    } while (wasCut);
    await page.locator("#link.good").waitFor();
    return { page, errors, loads: () => loads };
  };
  return { visit, newPage };
}

/** The link that a terminal would have been shown. */
export async function linkOf(board: Running, stateDir: string): Promise<string> {
  const url = await urlOf(board);
  // A board that started before the state directory was there saves its token at the next request.
  await fetch(url);
  return `${url}?token=${readFileSync(join(stateDir, "board-token"), "utf8").trim()}`;
}

/** Call it as soon as the process has started. */
export function urlOf({ child }: Running): Promise<string> {
  let said = "";
  child.stdout?.on("data", (text) => {
    said += text;
  });
  return waitFor("the board's URL", () => /http:\S+?\d\//.exec(said)?.[0]);
}
