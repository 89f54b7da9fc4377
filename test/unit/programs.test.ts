import { build } from "esbuild";
import { expect, test } from "vitest";

// CI runs neither, so nothing else notices when a module that they import has moved.
test.each(["bench/main.ts", "test/stack/main.ts"])("%s finds all that it imports", async (entry) => {
  const { errors, warnings } = await build({
    ...{ entryPoints: [entry], bundle: true, write: false, logLevel: "silent" },
    ...{ format: "esm", platform: "node", packages: "external" },
  });
  expect([...errors, ...warnings]).toEqual([]);
});
