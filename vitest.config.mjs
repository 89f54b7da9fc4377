import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Engine tests mostly wait, so even two cores can keep several going.
    maxWorkers: 2,
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 30_000 } },
      {
        test: {
          name: "engine",
          include: ["test/engine/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          testTimeout: 120_000,
          hookTimeout: 60_000,
          // Each test has an engine of its own. They run after the unit tests, whose timing they would upset.
          sequence: { concurrent: true, groupOrder: 1 },
          maxConcurrency: 4,
        },
      },
    ],
  },
});
