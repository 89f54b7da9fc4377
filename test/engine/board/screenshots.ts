import { join } from "node:path";
import pixelmatch from "pixelmatch";
import type { Page } from "playwright-core";
import { PNG } from "pngjs";

const SIZE = { width: 960, height: 600 };

/** With HEAL_SCREENSHOTS=docs/images, the tests renew the pictures in the docs. */
export async function keepScreenshot(page: Page, name: string, fullPage = true): Promise<void> {
  const folder = process.env.HEAL_SCREENSHOTS;
  if (!folder) return;
  await page.evaluate(() =>
    document
      .querySelector("#host")
      ?.replaceWith(
        Object.assign(document.createElement("span"), { className: "quiet", textContent: "shop-1" }),
        Object.assign(document.createElement("i"), { id: "host", hidden: true }),
      ),
  );
  await page.screenshot({ path: join(folder, `${name}.png`), fullPage });
}

/** A shop's page with and without its checkout, and their difference. */
export async function shopPictures(page: Page) {
  const take = async (checkout: string) => {
    const goods = ["#e9c46a", "#8ab17d", "#7aa6d6"].map(
      (colour) => `<div style="flex:1;height:240px;border-radius:16px;background:${colour}"></div>`,
    );
    await page.setContent(
      `<body style="margin:48px;font:32px sans-serif"><h1>The shop</h1><div style="display:flex;gap:24px">${goods.join("")}</div>${checkout}`,
    );
    return page.screenshot();
  };
  await page.setViewportSize(SIZE);
  const before = await take(
    '<p style="padding:20px;border-radius:16px;background:#264653;color:#fff;text-align:center">Check out</p>',
  );
  const screenshot = await take("");
  const diff = new PNG(SIZE);
  pixelmatch(PNG.sync.read(before).data, PNG.sync.read(screenshot).data, diff.data, SIZE.width, SIZE.height);
  return { before, screenshot, diff: PNG.sync.write(diff) };
}
