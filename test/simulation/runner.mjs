import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { bundle } from "./bundle.mjs";

/** A search in which one of these never happened has shown nothing about it. */
export const EXERCISES = [
  "runs",
  "runs locked out",
  "runs on a full disk",
  "runs beside another",
  "runs beside the daemon",
  "reloads",
  "repairs by the daemon",
  "repairs by the twin",
  "repairs of findings",
  "jobs ended",
  "prunes",
  "repairs",
  "cures",
  "swaps (rollback)",
  "swaps (emergency)",
  "denials",
  "deaths",
  "lost replies",
  "crashes",
  "deploys",
  "operators' stops",
  "engine restarts",
  "jumps forth",
  "jumps back",
  "checks that could not be made",
  "failed deliveries",
  "messages",
];

/** Bundles the simulation, and gives `use` a function that runs one search, or a list of written histories, in a thread of its own. */
export async function withSimulation(patches, use) {
  const folder = mkdtempSync(join(tmpdir(), "heal-simulation-"));
  const file = join(folder, "worker.mjs");
  try {
    await bundle(file, patches);
    return await use(async (order) => {
      const worker = new Worker(file, { workerData: order });
      const [result] = await once(worker, "message");
      await worker.terminate();
      return result;
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

export function describeFailure({ seed, history, broken, trace }) {
  const lines = broken.map(
    ({ promise, how }) => `${promise ? `Promise ${promise} is broken` : "No cure"}: ${how}`,
  );
  return [...trace, "", ...lines, `Seed: ${seed ?? "none"}`, `History: ${JSON.stringify(history)}`].join(
    "\n",
  );
}
