import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { start, succeed } from "../support/process.ts";
import { checkoutPath } from "../support/sandbox.ts";

const built = mkdtempSync(join(tmpdir(), "heal-launcher-"));
const cache = join(built, `main-${process.version}-${process.arch}.cache`);
const node = (...args: string[]) => succeed([process.execPath, ...args], { env: { NODE_OPTIONS: "" } });

beforeAll(async () => {
  await node(checkoutPath("scripts/build.mjs"), built);
  writeFileSync(join(built, "package.json"), '{"type":"module"}');
}, 60_000);
afterAll(() => rmSync(built, { recursive: true }));

test("the build leaves compiled code that V8 takes, and no state or path of its own", async () => {
  const probe = join(built, "probe.mjs");
  writeFileSync(probe, 'console.log((await import("./heal.js")).script.cachedDataRejected)');
  expect((await node(probe, "--version")).split("\n").sort()).toEqual([manifest.version, "false"]);
  expect(readdirSync(built)).not.toContain("nowhere");
  expect(readFileSync(cache).includes(built)).toBe(false);
});

test("a library's deprecation is not printed", async () => {
  const probe = join(built, "deprecated.mjs");
  writeFileSync(probe, 'await import("./heal.js"); process.emitWarning("old", "DeprecationWarning")');
  expect(await start([process.execPath, probe, "--version"]).finished).toMatchObject({ code: 0, stderr: "" });
});

test.each([
  ["cut short", () => writeFileSync(cache, readFileSync(cache).subarray(0, 1000))],
  ["missing, as under another Node", () => rmSync(cache)],
])("heal runs where that code is %s", async (_, spoil) => {
  spoil();
  expect(await node(join(built, "heal.js"), "--version")).toBe(manifest.version);
});
