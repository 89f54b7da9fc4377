import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { test } from "../support/bed.ts";
import { waitFor } from "../support/wait.ts";

const INSTALLS = process.env.HEAL_TEST_INSTALLS ?? "/nowhere";
const INSTALL_MS = 300_000;

// The installation runs in the background.
beforeAll(async () => {
  expect(existsSync(INSTALLS), "Run this through scripts/test.sh, which installs heal").toBe(true);
  const outcome = () => readFileSync(join(INSTALLS, "outcome"), "utf8");
  expect(await waitFor("heal to be installed", outcome, INSTALL_MS)).toBe("installed\n");
}, INSTALL_MS);

test.for([
  ["a packed tarball", "packed/bin/heal"],
  ["a git URL", "cloned/node_modules/.bin/heal"],
] as const)(
  "installed from %s, heal repairs a labelled container with no policy",
  async ([, bin], { app, heal }) => {
    heal.command = [join(INSTALLS, bin)];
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
