import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { REPLACED } from "./test/simulation/model/replaced.mjs";

const PAGES = "test/engine/page-judgement*.test.ts";

export default defineConfig({
  test: {
    maxWorkers: 2,
    projects: [
      { test: { name: "unit", include: ["test/unit/**/*.test.ts"], testTimeout: 30_000 } },
      {
        resolve: { alias: [REPLACED] },
        test: { name: "simulation", include: ["test/simulation/**/*.test.ts"], testTimeout: 120_000 },
      },
      {
        test: {
          name: "engine",
          include: ["test/engine/**/*.test.ts"],
          exclude: [PAGES],
          globalSetup: "test/support/global-setup.ts",
          testTimeout: 120_000,
          hookTimeout: 60_000,
          // After the unit tests, whose timing they would upset.
          sequence: { groupOrder: 1 },
          // A test mostly waits, and uses about a fifth of a core.
          maxWorkers: Math.min(2 * availableParallelism(), 8),
          maxConcurrency: 3,
          // Tests share nothing but the modules, since each has its own engine and runs heal as a process.
          isolate: false,
        },
      },
      {
        // Last and alone: a broken page gets little time, and a busy machine would use it up before the page does.
        test: {
          name: "pages",
          include: [PAGES],
          testTimeout: 180_000,
          maxWorkers: 1,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
