import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { BAD, NAME, Site } from "../../support/release-site.ts";

test("the last three releases are kept, and their images survive `image prune -a`", async ({
  engine,
  heal,
}) => {
  const site = new Site(engine, heal);
  const images: string[] = [];
  for (const release of [1, 2, 3, 4]) {
    images.push(await engine.importImage("shop", [`ENV RELEASE=${release}`]));
    await site.establish({}, { image: "shop" });
  }

  await engine.docker("image", "prune", "--all", "--force");

  expect((await engine.api.listImages()).map(({ Id }) => Id).sort()).toEqual(images.slice(1).sort());
  expect(site.releaseFiles()).toHaveLength(3);
  expect(await heal.pass("deploy", "--", ...site.command({ ...BAD, image: "shop" }))).toMatchObject({
    code: 4,
  });
  expect((await site.inspect()).Image).toBe(images[3]);
});

test("a lost image is warned of once before it is needed, and the original is then left in place", async ({
  engine,
  heal,
  receiver,
}) => {
  const site = await new Site(engine, heal).establish();
  site.policy({ soak: "10m" });
  await engine.importImage("next", ["ENV RELEASE=2"]);
  await site.deploySound({ image: "next" });
  await engine.docker("system", "prune", "--all", "--force");

  for (const pass of await heal.passes(2)) expect(pass.code).toBe(0);
  expect(receiver.messages.map(({ text }) => text)).toEqual([expect.stringContaining("its image is gone")]);

  await site.break();
  expect(await heal.pass()).toMatchObject({ code: 1, actions: [] });
  expect(await site.containers()).toEqual([`${NAME} running`]);
  expect(receiver.events().at(-1)).toBe("escalated web");
});

test("a release that needs longer than the default `settle` passes, by its own healthcheck's settings", async ({
  engine,
  heal,
}) => {
  const site = new Site(engine, heal);
  site.policy({ allow: ["restart"] }, { defaults: { settle: undefined, tolerate: "200ms" } });
  const flags = ["--health-cmd=app probe", "--health-interval=3s", "--health-start-period=65s"];

  const pass = await heal.pass("deploy", "--", ...site.command({ env: { START_DELAY: "33" }, flags }));

  expect(pass).toMatchObject({ code: 0, states: { web: "healthy" }, actions: [] });
  expect(pass.tookMs).toBeGreaterThan(33_000);
});
