import { cpus, loadavg } from "node:os";
import { benchBoard } from "./board.ts";
import { benchCommands } from "./commands.ts";
import { benchDetectors } from "./detectors.ts";
import { benchDowntime } from "./downtime.ts";
import type { Figure } from "./figure.ts";
import { benchHistory } from "./history.ts";
import { benchHost } from "./host.ts";
import { benchInit } from "./init.ts";
import { benchLearning } from "./learning.ts";
import { benchPages } from "./pages/run.ts";
import { benchProbes } from "./probes.ts";
import { benchCrowd, benchReaction } from "./reaction.ts";
import { benchRealTraces } from "./real-traces.ts";
import { benchRecall } from "./recall.ts";
import { benchRecallQuality } from "./recall-quality.ts";
import { benchScale } from "./scale.ts";

const BENCHMARKS: Record<string, (folder?: string) => Figure[] | Promise<Figure[]>> = {
  downtime: benchDowntime,
  reaction: benchReaction,
  crowd: benchCrowd,
  host: benchHost,
  probes: benchProbes,
  scale: benchScale,
  commands: benchCommands,
  init: benchInit,
  learning: benchLearning,
  detectors: (folder) => (folder ? benchRealTraces(folder) : benchDetectors()),
  pages: benchPages,
  recall: (folder) => (folder ? benchRecallQuality(folder) : benchRecall(["heal"])),
  history: () => benchHistory(["heal"]),
  board: () => benchBoard(["heal"]),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(
  `${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}`,
);
// A path after a name is the folder of data for that benchmark.
const isFolder = (word = ""): boolean => word.includes("/");
for (const [place, name] of chosen.entries()) {
  if (place > 0 && isFolder(name)) continue;
  const folder = isFolder(chosen[place + 1]) ? chosen[place + 1] : undefined;
  const run = BENCHMARKS[name];
  if (!run)
    throw new Error(`There is no benchmark "${name}". These exist: ${Object.keys(BENCHMARKS).join(", ")}.`);
  console.log(`\n${name}`);
  for (const { name: what, value, unit, target, met } of await run(folder)) {
    const verdict = target === "none" ? "" : `${met ? "met" : "MISSED"}: ${target}`;
    const amount =
      value === Number.POSITIVE_INFINITY ? "never ended" : `${Number(value.toPrecision(3))} ${unit}`;
    console.log(`  ${what.padEnd(62)} ${amount.padEnd(18)} ${verdict}`.trimEnd());
  }
}
process.exit(0);
