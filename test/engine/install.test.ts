import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../support/bed.ts";

test.for([
  ["a packed tarball", "packed/bin/heal"],
  ["a git URL", "cloned/node_modules/.bin/heal"],
] as const)(
  "installed from %s, heal repairs a labelled container with no policy",
  async ([, bin], { app, heal }) => {
    const installed = join(process.env.HEAL_TEST_INSTALLS ?? "/nowhere", bin);
    expect(existsSync(installed), "Run this through scripts/test.sh, which installs heal first").toBe(true);
    heal.command = [installed];
    const web = await app("web", { healthcheck: true, labels: { heal: "true" } });
    await web.sicken();

    expect(await heal.pass()).toMatchObject({
      code: 0,
      states: { web: "healed" },
      actions: ["web restart done"],
    });
    expect(await web.serves()).toBe(true);
  },
);
