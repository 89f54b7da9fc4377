import { defineConfig } from "vitest/config";

// Apart from the main configuration, so that `npm test` needs no host image.
export default defineConfig({
  test: {
    include: ["test/hosts/*.test.ts"],
    maxWorkers: 2,
    testTimeout: 240_000,
    hookTimeout: 180_000,
  },
});
