import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { test } from "../../support/bed.ts";
import { startDaemon } from "../../support/daemon.ts";
import { waitFor } from "../../support/wait.ts";

test("a daemon whose files are gone still checks and tells", async ({ app, heal, receiver }) => {
  const installed = join(heal.dir, "installed");
  for (const name of ["dist", "package.json"])
    cpSync(join(process.env.HEAL_SANDBOX, "package", name), join(installed, name), { recursive: true });
  heal.command = [process.execPath, join(installed, "dist/heal.js")];
  const web = await app("web");
  heal.policy({ services: { web: { ...web.service(), allow: [] } } });
  await startDaemon(heal);

  rmSync(installed, { recursive: true });
  await web.crash();

  await waitFor("the call for help", () => receiver.messages[0]);
  expect(receiver.events()).toEqual(["escalated web"]);
});
