import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { BAD, NAME, Site } from "../../support/release-site.ts";
import { waitFor } from "../../support/wait.ts";

test("`compose up` of the same bad release is rolled back again, and that of the known-good one ends the incident", async ({
  engine,
  heal,
  receiver,
}) => {
  // A slow stop shows whether Compose waits for the stand-in before it uses the name or the data.
  const site = await new Site(engine, heal, "Compose", { env: { STOP_DELAY: "2" } }).establish();
  await engine.docker("exec", NAME, "touch", "/data/marker");

  for (const bad of [site.command(BAD), site.command(BAD)]) {
    expect(await heal.pass("deploy", "--", ...bad)).toMatchObject({
      code: 4,
      actions: ["web rollback done"],
    });
    expect(await site.containers()).toEqual([`${NAME} running`]);
  }
  await site.deploySound();

  expect(await heal.pass()).toMatchObject({ code: 0, states: { web: "healthy" } });
  expect(await site.containers()).toEqual([`${NAME} running`]);
  expect((await site.inspect()).Config.Labels).not.toHaveProperty(["heal.role"]);
  expect(await engine.docker("exec", NAME, "ls", "/data")).toBe("marker");
  expect(receiver.events().at(-1)).toBe("resolved web");
  expect(site.releaseFiles()).toHaveLength(1);
  expect(site.overlapped()).toBe(false);
});

test("one sound replica forbids a stand-in; a bad release has all replaced, each on its own data", async ({
  engine,
  heal,
}) => {
  const names = [NAME, "shop-web-2"];
  const healthcheck = { test: 'test ! -e /tmp/sick -a -z "$$NEEDS"', interval: "1s", retries: 1 };
  const site = new Site(engine, heal, "Compose", { compose: { ports: [], scale: 2, healthcheck } });
  const become = (...wanted: string[]): Promise<boolean> =>
    waitFor(`the replicas to be ${wanted}`, async () => {
      const replies = await Promise.all(names.map((name) => engine.api.getContainer(name).inspect()));
      return replies.every(({ State }, index) => State.Health?.Status === wanted[index]);
    });
  const markers = (): Promise<string[]> =>
    Promise.all(names.map((name) => engine.docker("exec", name, "ls", "/data")));
  site.policy({ http: undefined, replicas: 2 });
  await site.deploy();
  await become("healthy", "healthy");
  await heal.pass();
  for (const name of names) await engine.docker("exec", name, "touch", `/data/${name}`);

  await engine.docker("exec", NAME, "touch", "/tmp/sick");
  await become("unhealthy", "healthy");
  expect(await heal.pass()).toMatchObject({
    code: 1,
    actions: [],
    reasons: { web: expect.stringContaining("shop-web-2 still runs") },
  });

  expect(await heal.pass("deploy", "--", ...site.command(BAD))).toMatchObject({
    code: 4,
    actions: ["web rollback done"],
  });
  expect(await markers()).toEqual(names);

  expect(await heal.pass("deploy", "--", ...site.command({ env: { FIXED: "yes" } }))).toMatchObject({
    code: 0,
  });
  expect(await site.containers()).toEqual(names.map((name) => `${name} running`));
  expect(await markers()).toEqual(names);
});
