import { chmodSync } from "node:fs";
import { expect } from "vitest";
import { servicesOf } from "../support/app.ts";
import { inlineTest as test } from "../support/bed.ts";

test("a misspelt key or a missing file is refused, and does not fall back to the default", async ({
  app,
  heal,
}) => {
  const web = await app("web", { labels: { heal: "true" } });
  await web.crash();
  expect(await heal.run("--policy", "gone.yml")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("gone.yml"),
  });

  heal.policyText("version: 1\nservices:\n  web:\n    container: web\n    alow: [start]\n");
  const { code, stderr } = await heal.run();

  expect(code).toBe(2);
  expect(stderr).toMatch(/heal\.yml:5.*alow.*allow/s);
  expect(await web.status()).toBe("exited");
});

test("a variable that cron lacks is told once, through the last valid channels", async ({
  app,
  heal,
  receiver,
}) => {
  const web = await app("web");
  heal.env.HOOK = receiver.url;
  await heal.adopt({ services: servicesOf(web), notify: [{ type: "webhook", url: "${HOOK}" }] });
  await web.crash();

  heal.env.HOOK = undefined;
  expect([(await heal.run()).code, (await heal.run()).code]).toEqual([2, 2]);
  expect(receiver.messages).toMatchObject([{ service: null, text: expect.stringContaining("HOOK") }]);
  expect(await web.status()).toBe("exited");

  heal.env.HOOK = receiver.url;
  expect((await heal.pass()).states).toEqual({ web: "healed" });
  expect(receiver.events()).toEqual(["escalated", "resolved"]);
});

test("a policy that anyone may write is refused", async ({ soundApp: web, heal }) => {
  heal.policy({ services: servicesOf(web) });
  chmodSync(heal.policyFile, 0o666);

  expect(await heal.run()).toMatchObject({ code: 2, stderr: expect.stringContaining("chmod") });
});
