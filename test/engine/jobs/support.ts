import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Heal } from "../../support/heal.ts";
import type { Running } from "../../support/process.ts";
import { waitFor } from "../../support/wait.ts";

export interface Listed {
  running: { name: string; state: string; pid: number }[];
  ended: { name: string; outcome: string; exit_code: number; revision: string; uncommitted: boolean }[];
}

/** `options` are split at spaces. The limit is 5m unless they say otherwise. */
export function startJob(heal: Heal, options: string, code: string, ...args: string[]): Running {
  const flags = ["--quiet", "--name", "crawl", "--limit", "5m", ...options.split(" ").filter(Boolean)];
  return heal.start("job", "run", ...flags, "--", "sh", "-c", code, "sh", ...args);
}

export async function jobs(heal: Heal): Promise<Listed> {
  return JSON.parse((await heal.run("job", "list", "--json")).stdout);
}

/** Waits for a number that the job writes to a file. */
export function numberIn(heal: Heal, file: string): Promise<number> {
  const path = join(heal.dir, file);
  return waitFor(`a number in ${file}`, () => existsSync(path) && Number(readFileSync(path, "utf8")));
}

/** Waits until the wrapper reports no new output for `ms`, or, with 0, new output. */
export function stillFor(heal: Heal, ms: number, name = "crawl", excerpt = ""): Promise<boolean> {
  return waitFor(`${name} to be still for ${ms} ms`, () => {
    const { pulse } = JSON.parse(readFileSync(join(heal.stateDir, `jobs/pulse/${name}.json`), "utf8"));
    const stillMs = pulse.atUpMs - pulse.movedUpMs;
    return (ms === 0 ? stillMs === 0 : stillMs >= ms) && pulse.excerpt.includes(excerpt);
  });
}
