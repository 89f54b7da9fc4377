// npm run simulate -- [--histories N] [--seed N] [--threads N]
import { randomInt } from "node:crypto";
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { describeFailure, EXERCISES, withSimulation } from "../test/simulation/runner.mjs";

/** Each batch has the next seed, so a failure is found again without the batches before it. */
const BATCH = 2500;

const defaults = { histories: 100_000, seed: randomInt(1, 2 ** 30), threads: availableParallelism() };
const { values } = parseArgs({
  options: Object.fromEntries(Object.keys(defaults).map((name) => [name, { type: "string" }])),
});
const [histories, seed, threads] = Object.entries(defaults).map(([name, fallback]) => {
  const value = Number(values[name] ?? fallback);
  if (Number.isSafeInteger(value) && value > 0) return value;
  console.error(`--${name} must be a whole number above 0.`);
  return process.exit(2);
});

const orders = Array.from({ length: Math.ceil(histories / BATCH) }, (_, index) => ({
  seed: seed + index,
  histories: Math.min(BATCH, histories - index * BATCH),
}));
const counts = Object.fromEntries(EXERCISES.map((name) => [name, 0]));
const failures = [];
let played = 0;

console.log(`${histories} histories from seed ${seed}, threads: ${threads}`);
await withSimulation([], (search) =>
  Promise.all(
    Array.from({ length: threads }, async () => {
      while (orders.length > 0 && failures.length === 0) {
        const result = await search(orders.shift());
        for (const [name, count] of Object.entries(result.counts)) counts[name] = (counts[name] ?? 0) + count;
        if (result.failure) failures.push(result.failure);
        played += result.played;
        console.error(`${played} played in ${Math.round(process.uptime())} s`);
      }
    }),
  ),
);

if (failures[0]) {
  console.log(describeFailure(failures[0]));
  console.log(`Again: npm run simulate -- --seed ${failures[0].seed} --histories ${BATCH}`);
  process.exit(1);
}
for (const [name, count] of Object.entries(counts)) console.log(`${String(count).padStart(9)}  ${name}`);
const missed = EXERCISES.filter((name) => counts[name] === 0);
console.log(missed.length > 0 ? `Never exercised: ${missed.join(", ")}` : "Every promise held.");
process.exitCode = missed.length > 0 ? 1 : 0;
