#!/usr/bin/env node
// All of heal is one file, read once, so that an upgrade cannot take code away from a command that runs.
// Compiling it would take a third of a pass. The build therefore leaves V8's compiled form beside it.
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";

const bundle = new URL("main.js", import.meta.url);
/** Only the Node that wrote it can use it. */
export const cacheFile: URL = new URL(`main-${process.version}-${process.arch}.cache`, bundle);
export const script: Script = new Script(readFileSync(bundle, "latin1"), {
  // It is kept in the cache, so it must not be a path of the machine that builds.
  filename: "heal/dist/main.js",
  cachedData: existsSync(cacheFile) ? readFileSync(cacheFile) : undefined,
});

script.runInThisContext()(createRequire(bundle), bundle.href);
