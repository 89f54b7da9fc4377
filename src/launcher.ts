#!/usr/bin/env node
// An upgrade replaces heal's files under whatever runs. Commands that run for long therefore start from one file
// that holds all of heal. The others load only the chunks that they need, and so start sooner.
const LONG_RUNNING = ["daemon", "board", "job", "deploy", "post-deploy", "trial", "rollback"];

if (process.argv.slice(2).some((argument) => LONG_RUNNING.includes(argument))) {
  await import(new URL("whole.js", import.meta.url).href);
} else {
  await import("./main.ts");
}

export {};
