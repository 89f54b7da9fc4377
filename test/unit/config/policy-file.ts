import { chmodSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { loadPolicy, type PolicySource } from "../../../src/config/load.ts";
import { hasCode } from "../../../src/model/error.ts";

export function scratchDir(): string {
  const dir = mkdtempSync(join(tmpdir(), "heal-config-"));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  return dir;
}

/** A directory that holds `text` as its heal.yml. */
export function sourceOf(text: string | Buffer, env: NodeJS.ProcessEnv = {}, mode = 0o644): PolicySource {
  const cwd = scratchDir();
  writeFileSync(join(cwd, "heal.yml"), text);
  chmodSync(join(cwd, "heal.yml"), mode);
  return { cwd, env };
}

export const load = (text: string, env?: NodeJS.ProcessEnv) => loadPolicy(sourceOf(text, env));

/** A policy whose one service has these further lines, the first of them being line 5. */
export const web = (...lines: string[]) =>
  ["version: 1", "services:", "  web:", "    container: web", ...lines.map((line) => `    ${line}`)].join(
    "\n",
  );

/** A policy with these lines, the first of them being line 2. */
export const top = (...lines: string[]) => ["version: 1", ...lines].join("\n");

/** Why the policy is refused, with paths relative to its directory. */
export function refusal(source: PolicySource): { problem: string; cure: string } {
  try {
    loadPolicy(source);
  } catch (error) {
    if (!hasCode(error, "invalid-policy")) throw error;
    return { problem: error.problem.replaceAll(`${source.cwd}/`, ""), cure: error.cure };
  }
  throw new Error("The policy was accepted.");
}
