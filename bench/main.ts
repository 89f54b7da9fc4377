import { cpus, loadavg } from "node:os";
import { benchBoard } from "./board.ts";
import { benchDetectors } from "./detectors.ts";
import type { Figure } from "./figure.ts";
import { benchHost } from "./host.ts";
import { benchLearning } from "./learning.ts";
import { benchCrowd, benchReaction } from "./reaction.ts";
import { benchRecall } from "./recall.ts";
import { benchScale } from "./scale.ts";

const BENCHMARKS: Record<string, () => Figure[] | Promise<Figure[]>> = {
  reaction: benchReaction,
  crowd: benchCrowd,
  host: benchHost,
  scale: benchScale,
  learning: benchLearning,
  detectors: benchDetectors,
  recall: () => benchRecall(["heal"]),
  board: () => benchBoard(["heal"]),
};

const chosen = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(
  `${cpus().length} x ${cpus()[0]?.model}, Node ${process.version}, load ${loadavg()[0]?.toFixed(1)}`,
);
for (const name of chosen) {
  const run = BENCHMARKS[name];
  if (!run)
    throw new Error(`There is no benchmark "${name}". These exist: ${Object.keys(BENCHMARKS).join(", ")}.`);
  console.log(`\n${name}`);
  for (const { name: what, value, unit, target, met } of await run()) {
    const verdict = target === "none" ? "" : `${met ? "met" : "MISSED"}: ${target}`;
    console.log(
      `  ${what.padEnd(62)} ${`${Number(value.toPrecision(3))} ${unit}`.padEnd(18)} ${verdict}`.trimEnd(),
    );
  }
}
process.exit(0);
