import { type Disk, isOnDisk, readDisks } from "../checks/disk.ts";
import { keepsReleases } from "../incident/allowlist.ts";
import { holdOn } from "../incident/holds.ts";
import { pruneRefusal } from "../incident/prune.ts";
import { watchedServices } from "../incident/roster.ts";
import { hasCode } from "../model/error.ts";
import type { Detection } from "../model/series.ts";
import { inspectReleases } from "../releases/recording.ts";
import { diskFilling } from "../trends/detectors/disk.ts";
import type { SeriesStore } from "../trends/series-store.ts";
import type { Run } from "./run.ts";
import { clearTrouble, raiseTrouble } from "./troubles.ts";

/** Watches the disks of the engine and the state, and clears the engine's waste where the policy allows. */
export async function watchDisks(
  run: Run,
  history: SeriesStore,
): Promise<{ notes: string[]; needsPerson: string[] }> {
  const engine = await run.ports.inventory.dataFolders().catch((error) => {
    if (!hasCode(error, "engine-forbidden", "engine-refused")) throw error;
    return undefined;
  });
  const result = { notes: [] as string[], needsPerson: [] as string[] };
  for (const disk of readDisks([...(engine ? [engine.root, engine.images] : []), run.ports.directory.root])) {
    let detection = judge(disk, history, run.ports.clock.nowMs());
    const pruned =
      detection && engine && isOnDisk(engine.images, disk) ? await prune(run, detection) : undefined;
    const [after] = pruned?.done ? readDisks([disk.path]) : [];
    if (after) detection = judge(after, history, run.ports.clock.nowMs());
    if (pruned) result.notes.push(pruned.note);

    const sentence = detection && `${disk.path}: ${detection.sentence}`;
    if (sentence) result[detection?.urgent ? "needsPerson" : "notes"].push(sentence);
    run.ports.store.change((change) => {
      if (holdOn(undefined, run.ports.policy, change.state, change.nowMs)) return;
      if (detection?.urgent)
        raiseTrouble(
          run.ports,
          change,
          `space:${disk.path}`,
          `A disk needs a person: ${sentence}\nNext: df -h ${disk.path}; docker system df`,
        );
      else clearTrouble(run.ports, change, `space:${disk.path}`, `${disk.path} is no longer about to fill`);
    });
  }
  return result;
}

function judge(disk: Disk, history: SeriesStore, atMs: number): Detection | undefined {
  const detections = (["space", "inodes"] as const).flatMap((what) => {
    const { used, capacity } = disk[what];
    // Some file systems have no fixed number of inodes.
    return (
      (capacity > 0 &&
        diskFilling(history.add(`host:${disk.path} ${what}`, "", atMs, used), capacity, what)) ||
      []
    );
  });
  return detections.find(({ urgent }) => urgent) ?? detections[0];
}

async function prune(
  run: Run,
  { sentence }: Detection,
): Promise<{ done: boolean; note: string } | undefined> {
  const { gate, ports, signal } = run;
  const { policy, store, clock, reader } = ports;
  if (pruneRefusal(policy, store.read(), clock.nowMs())) return undefined;
  const { listed } = await reader.snapshot(() => []);
  for (const { name } of watchedServices(policy, listed, store.read()).filter(keepsReleases)) {
    const { unguarded } = await inspectReleases(name, listed, { ...ports, signal });
    if (unguarded.length > 0)
      return { done: false, note: `not pruning, since a known-good image of ${name} is not guarded` };
  }
  if (!gate) return { done: false, note: "would clear dangling images and build cache" };
  const outcome = await gate.perform({ kind: "prune" }, { reason: sentence });
  return { done: outcome.outcome === "done", note: `prune ${outcome.outcome}: ${outcome.detail}` };
}
