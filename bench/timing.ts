import { median } from "../src/trends/detectors/statistics.ts";
import type { Heal } from "../test/support/heal.ts";
import { start } from "../test/support/process.ts";

export interface Cost {
  ms: number;
  megabytes: number;
}

export interface Contender {
  argv: string[];
  heal?: Heal;
  env?: NodeJS.ProcessEnv;
}

export const BARE_NODE: Contender = { argv: ["node", "-e", "0"] };

export function pass(heal: Heal, env?: NodeJS.ProcessEnv): Contender {
  return { argv: ["heal", "--quiet"], heal, env };
}

/** Median wall time and peak memory. The contenders take turns, so that a busy moment hits all alike. */
export async function race(contenders: Contender[], rounds = 15): Promise<Cost[]> {
  const costs = contenders.map((): Cost[] => []);
  for (let round = -1; round < rounds; round++) {
    for (const [index, { argv, heal, env }] of contenders.entries()) {
      const options = { cwd: heal?.dir, env: { ...heal?.env, ...env } };
      const { code, stdout, stderr, tookMs } = await start(["/usr/bin/time", "-f", "%M", ...argv], options)
        .finished;
      if (code !== 0) throw new Error(`${argv.join(" ")} gave exit code ${code}:\n${stdout}${stderr}`);
      if (round >= 0)
        costs[index]?.push({ ms: tookMs, megabytes: Number(stderr.trim().split("\n").at(-1)) / 1024 });
    }
  }
  return costs.map((each) => ({
    ms: median(each.map(({ ms }) => ms)),
    megabytes: median(each.map(({ megabytes }) => megabytes)),
  }));
}
