import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Heal } from "../../support/heal.ts";
import { type Finished, start } from "../../support/process.ts";

/** Installs below the test's own folder, which holds its policy and state too, so that the result can be run. */
export function install(heal: Heal, ...args: string[]): Promise<Finished> {
  return heal.run("install", ...args, "--root", heal.dir, "--variables", variablesFile(heal));
}

export function variablesFile(heal: Heal): string {
  return join(heal.dir, "etc/heal/heal.env");
}

export function writeVariables(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { mode: 0o600 });
}

/** Runs the watchdog's line as cron would: a bare % ends it, and only the file's own variables are set. */
export function runCronLine(root: string): Promise<Finished> {
  const text = readFileSync(join(root, "etc/cron.d/heal"), "utf8");
  const line = /^\* \* \* \* \* root (.*)$/m.exec(text)?.[1] ?? "false";
  const command = line.replace(/(?<!\\)%.*/, "").replaceAll("\\%", "%");
  return start(["env", "-i", ...(text.match(/^\w+=.*$/gm) ?? []), "/bin/sh", "-c", command], { cwd: "/" })
    .finished;
}
