import { expect } from "vitest";
import { parse } from "yaml";
import { inlineTest as test } from "../../support/bed.ts";
import { ReferenceStack } from "../../support/reference-stack.ts";

test("`heal init` understands the reference stack, and doctor names what it leaves open", async ({
  engine,
  heal,
}) => {
  const stack = await new ReferenceStack(engine).up();

  const { stdout } = await heal.run("init");

  const repairs = ["start", "restart"];
  expect(parse(stdout).services).toEqual({
    api: {
      compose: "shop/api",
      behind: "proxy",
      allow: repairs,
      http: [{ port: 3000, path: "/health" }, { url: `${stack.url}health` }],
    },
    cache: { compose: "shop/cache", allow: ["start"], tcp: [{ port: 6379, speaks: "redis" }] },
    db: { compose: "shop/db", allow: ["start"], tcp: [{ port: 5432, speaks: "postgres" }] },
    migrate: { compose: "shop/migrate", one_shot: true },
    proxy: { compose: "shop/proxy", allow: repairs },
    worker: { compose: "shop/worker", allow: repairs },
  });
  expect(await stack.compose("logs", "db", "cache")).not.toMatch(/SECURITY|invalid|FATAL/);
  heal.policyText(stdout);
  expect(new Set(Object.values((await heal.pass()).states))).toEqual(new Set(["healthy"]));
  const doctor = await heal.run("doctor", "--root", heal.dir);
  expect(doctor.stdout.match(/if \w+ hung/g)).toEqual(["if worker hung"]);
  expect(doctor.stdout).toContain("not protected yet: no channel");
  expect(doctor.stdout).not.toContain("Nothing is wrong");
});
