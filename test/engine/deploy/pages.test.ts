import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { NAME, Site, withPage } from "../../support/release-site.ts";

const TEXT = "<h1>The shop is open</h1><p>Fresh bread, cheese and apples, delivered every morning.</p>";
const BUTTON = "<button id=buy>Buy</button>";
const SOUND = withPage(TEXT + BUTTON);
const BLANK = withPage("<div id=root></div>");
const SLOW = { timeout: 300_000 };

const pagesOf = ({ pageUrl }: Site): object => ({
  pages: [{ url: pageUrl, require: ["#buy"], timeout: "8s" }],
});

test.for([
  {
    fault: "a missing script bundle",
    tool: "Compose",
    spec: withPage(`${TEXT}${BUTTON}<script src=/app.js></script>`),
    named: "app.js",
  },
  { fault: "one small button gone", tool: "docker run", spec: withPage(TEXT), named: "#buy" },
] as const)(
  "status 200 with $fault is rolled back ($tool)",
  SLOW,
  async ({ tool, spec, named }, { engine, heal }) => {
    const site = new Site(engine, heal, tool);
    await site.establish(pagesOf(site), SOUND);
    const sound = await site.page();

    const pass = await heal.pass("deploy", "--", ...site.command(spec));

    expect(pass).toMatchObject({
      code: 4,
      actions: ["web rollback done"],
      reasons: { web: expect.stringContaining(named) },
    });
    expect(await site.page()).toBe(sound);
  },
);

test(
  "a blank page's incident stays open when the watchdog sees status 200, and is not known-good",
  SLOW,
  async ({ engine, heal, receiver }) => {
    const site = new Site(engine, heal);
    await site.establish({ allow: ["emergency"] }, SOUND);
    site.policy({ allow: ["emergency"], ...pagesOf(site) });
    await site.deploySound(BLANK);

    expect(await heal.pass("post-deploy")).toMatchObject({ code: 1 });
    expect(await heal.pass()).toMatchObject({ code: 1, states: { web: "failing" } });

    expect(receiver.events()).toEqual(["escalated web"]);
    expect(site.releaseFiles()).toHaveLength(1);
  },
);

test(
  "a stand-in for a failed page has its pages checked, also by the pass that finishes the swap",
  SLOW,
  async ({ engine, heal, proxy }) => {
    const site = new Site(engine, heal);
    await site.establish({}, withPage(TEXT));
    await site.deploySound(BLANK);
    site.policy(pagesOf(site));
    const deploy = heal.start("post-deploy");
    proxy.before(/^POST .*\/start/, () => proxy.before(/^GET /, () => deploy.child.kill("SIGKILL")));
    await deploy.finished;

    expect(await heal.pass()).toMatchObject({ code: 1, actions: ["web restore done"] });
  },
);

test(
  "a redesign passes with its drift reported; with no browser there is no pass and no rollback",
  SLOW,
  async ({ engine, heal }) => {
    const site = new Site(engine, heal);
    await site.establish(pagesOf(site), SOUND);

    const redesign = withPage(`<body style="background:#123;color:#fff">${BUTTON}${TEXT}`);
    const { code, reasons } = await heal.pass("deploy", "--", ...site.command(redesign));
    expect(code).toBe(0);
    expect(reasons.web).toMatch(/9\d(\.\d+)?% of pixels differ/);

    heal.env.HEAL_BROWSER = "/bin/false";
    expect(await heal.pass("deploy", "--", ...site.command(BLANK))).toMatchObject({ code: 3, actions: [] });
    expect(await site.containers()).toEqual([`${NAME} running`]);
    expect(site.releaseFiles()).toHaveLength(2);
  },
);
