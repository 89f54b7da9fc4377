import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { NAME, Site, type Spec, withPage } from "../../support/release-site.ts";

const TEXT = "<h1>The shop is open</h1><p>Fresh bread, cheese and apples, delivered every morning.</p>";
const BUTTON = "<button id=buy>Buy</button>";
const SOUND = withPage(TEXT + BUTTON);
const BLANK = withPage("<div id=root></div>");

test("status 200 with a missing bundle or button is rolled back, a redesign passes, and with no browser neither happens", {
  timeout: 300_000,
}, async ({ engine, heal }) => {
  const site = new Site(engine, heal, "Compose");
  await site.establish({ pages: [{ url: site.pageUrl, require: ["#buy"], timeout: "8s" }] }, SOUND);
  const deploy = (spec: Spec) => heal.pass("deploy", "--", ...site.command(spec));
  const sound = await site.page();

  for (const [named, html] of [
    ["app.js", `${TEXT}${BUTTON}<script src=/app.js></script>`],
    ["#buy", TEXT],
  ]) {
    expect(await deploy(withPage(html))).toMatchObject({
      code: 4,
      actions: ["web rollback done"],
      reasons: { web: expect.stringContaining(named) },
    });
    expect(await site.page()).toBe(sound);
  }

  const { code, reasons } = await deploy(
    withPage(`<body style="background:#123;color:#fff">${BUTTON}${TEXT}`),
  );
  expect(code).toBe(0);
  expect(reasons.web).toMatch(/9\d(\.\d+)?% of pixels differ/);

  heal.env.HEAL_BROWSER = "/bin/false";
  expect(await deploy(BLANK)).toMatchObject({ code: 3, actions: [] });
  expect(await site.containers()).toEqual([`${NAME} running`]);
  expect(site.releaseFiles()).toHaveLength(2);
});
