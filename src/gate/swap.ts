import type { EngineReader } from "../docker/reader.ts";
import type { EngineWriter } from "../docker/writer.ts";
import { isBeingHeld } from "../incident/container-history.ts";
import { asideName, isUp, realName } from "../incident/selection.ts";
import { locationsOf, othersThan, sharerName, takeoverOf, writersOf } from "../incident/shared-data.ts";
import type { Container, ContainerSummary, Snapshot } from "../model/container.ts";
import { HealError, hasCode } from "../model/error.ts";
import { SWAP_ID } from "../model/labels.ts";
import type { Recipe, ReleaseStore, Slot, Swap } from "../model/release.ts";
import { MINUTE } from "../model/time.ts";

export interface SwapTools {
  engine: EngineWriter;
  reader: EngineReader;
  releaseStore: ReleaseStore;
  /** Checks that the claim is still held, and writes the step into the audit log. */
  step(text: string): void;
  invokedBy: string;
}

type Original = NonNullable<Slot["original"]>;

const NEVER = { name: "no", maxRetries: 0 };
const HOOK_TIMEOUT_MS = 2 * MINUTE;

/**
 * Puts the stand-ins in the originals' places. Each is created before its original is touched,
 * and started only once that has stopped and cannot come back with the engine.
 */
export async function swapIn(swap: Swap, recipes: Recipe[], tools: SwapTools): Promise<void> {
  const { engine, releaseStore, step } = tools;
  releaseStore.saveSwap(swap);
  const standIns: string[] = [];
  for (const recipe of recipes) {
    step(`create ${recipe.name} from ${swap.release}`);
    standIns.push(
      await engine.create(recipe, swap.imageTag ?? swap.imageId, asideName(recipe.name, "new", swap.id)),
    );
  }
  for (const [index, { name, original }] of swap.slots.entries()) {
    const id = standIns[index] as string;
    if (original) await setAside(name, original, swap, tools);
    step(`start the known-good ${name}`);
    await engine.rename(id, name);
    // Its stop and the renames took time, in which someone may have started the original, or another writer.
    const { inspected, listed } = await look(swap, tools);
    const kept = original && inspected.get(original.id);
    if (kept && isUp(kept)) throw changed(`${name} was started again during the swap`);
    if ((inspected.get(id)?.imageId ?? swap.imageId) !== swap.imageId)
      throw changed(`the tag ${swap.imageTag} was moved during the swap`);
    const takeover = takeoverAt(id, swap, listed);
    if (takeover) throw changed(`${name} was not started, since ${takeover}`);
    await engine.start(id);
    await runHooks(id, recipes[index] as Recipe, tools);
  }
  releaseStore.saveSwap({ ...swap, phase: "verifying" });
}

/** Who has come to write this container's data since the swap was planned. */
function takeoverAt(id: string, swap: Swap, listed: ContainerSummary[]): string | undefined {
  const others = othersThan(listed.filter(concerns(swap)), listed);
  // An earlier heal's journal names no sharers, and whatever is older than the original will have been one.
  const createdAtMs = listed.find((each) => each.id === id)?.createdAtMs ?? 0;
  const sharers =
    swap.sharers ?? others.filter((each) => each.createdAtMs <= createdAtMs + MINUTE).map(sharerName);
  return takeoverOf(writersOf(locationsOf([{ id }], listed), others), sharers);
}

async function runHooks(
  containerId: string,
  { name, postStart = [] }: Recipe,
  { engine, step, invokedBy }: SwapTools,
): Promise<void> {
  for (const [index, hook] of postStart.entries()) {
    const what = `post_start hook ${index + 1} of ${name}`;
    step(`run ${what}`);
    const result = await engine.exec({ ...hook, containerId, invokedBy, timeoutMs: HOOK_TIMEOUT_MS });
    if (result.kind !== "exited") throw changed(`${what} did not end in time`);
    if (result.exitCode !== 0) throw changed(`${what} exited with ${result.exitCode}`);
  }
}

async function setAside(name: string, original: Original, swap: Swap, tools: SwapTools): Promise<void> {
  const { engine, releaseStore, step } = tools;
  const container = await unheldOriginal(name, original, swap, tools);
  let latest = container;
  step(`stop ${name} and keep it aside`);
  if (original.restartPolicy.name !== "no") {
    await engine.setRestartPolicy(container.id, NEVER);
    // In a crash loop that takes a while.
    latest = await unheldOriginal(name, original, swap, tools);
  }
  // It may have gone down since the plan was made, and undoing the swap must not start it.
  original.wasUp = isUp(container) || isUp(latest);
  original.stopSent = original.wasUp;
  releaseStore.saveSwap(swap);
  // To one that is down, a stop could only undo a start that has come since the look.
  if (original.wasUp) await engine.stop(container);
  await engine.rename(container.id, asideName(name, "kept", swap.id));
}

/** The original as it is now. The swap is given up if a person has laid hands on it. */
async function unheldOriginal(
  name: string,
  { id, run, wasUp }: Original,
  swap: Swap,
  tools: SwapTools,
): Promise<Container> {
  const snapshot = await look(swap, tools);
  const container = snapshot.inspected.get(id);
  if (!container) throw changed(`${name} was removed during the swap`);
  // One that has been down all along has a stop that the plan knew of.
  const hasRun = wasUp || container.run !== run;
  if (hasRun && isBeingHeld(container, snapshot))
    throw changed(`${name} was stopped or paused during the swap`);
  return container;
}

/** Starts the stand-ins that an engine restart has left down before they could pass. */
export async function resumeSwap(swap: Swap, tools: SwapTools): Promise<void> {
  const snapshot = await look(swap, tools);
  for (const { id, name } of standInsOf(swap, snapshot).filter((each) => !isUp(each))) {
    const original = snapshot.inspected.get(
      swap.slots.find((slot) => slot.name === name)?.original?.id ?? "",
    );
    if (original && isUp(original)) throw changed(`${name} was started again during the swap`);
    const takeover = takeoverAt(id, swap, snapshot.listed);
    if (takeover) throw changed(`${name} was not started, since ${takeover}`);
    tools.step(`start the known-good ${name} again`);
    await tools.engine.start(id);
  }
}

/** The stand-ins have passed, so they get the restart policy that the release had. */
export async function commitSwap(swap: Swap, tools: SwapTools): Promise<void> {
  const snapshot = await look(swap, tools);
  for (const standIn of standInsOf(swap, snapshot)) {
    const policy = swap.slots.find(({ name }) => name === standIn.name)?.restartPolicy;
    if (policy && policy.name !== standIn.restartPolicy.name)
      await tools.engine.setRestartPolicy(standIn.id, policy);
  }
  tools.releaseStore.saveSwap({ ...swap, phase: "serving" });
}

/** Goes back from any point of a swap, by what the engine shows. It may itself be cut short and run again. */
export async function undoSwap(swap: Swap, tools: SwapTools): Promise<void> {
  const { engine, releaseStore, step } = tools;
  releaseStore.saveSwap({ ...swap, phase: "undoing" });
  for (const standIn of standInsOf(swap, await look(swap, tools))) {
    step(`remove the stand-in for ${realName(standIn)}`);
    await engine.stop(standIn);
    await engine.remove(standIn.id);
  }
  const { inspected, listed } = await look(swap, tools);
  let refusal: HealError | undefined;
  for (const { name, original } of swap.slots) {
    const container = inspected.get(original?.id ?? "");
    // If someone has deployed meanwhile, the place is theirs.
    if (!original || !container || listed.some((each) => each.name === name && each.id !== container.id))
      continue;
    step(`restore ${name}`);
    const restarts = original.wasUp && original.stopSent;
    // The stop may still be under way, and would overtake the start.
    if (restarts && container.name === name && !original.restored) await engine.stop(container);
    if (container.name !== name) await engine.rename(container.id, name);
    if (original.restartPolicy.name !== "no")
      await engine.setRestartPolicy(container.id, original.restartPolicy);
    if (!restarts) continue;
    original.restored = true;
    releaseStore.saveSwap({ ...swap, phase: "undoing" });
    const takeover = !isUp(container) && takeoverAt(container.id, swap, (await look(swap, tools)).listed);
    // The journal stays, so a later run starts it once the other has ended.
    if (takeover) throw changed(`${name} is back in its place but was not started, since ${takeover}`);
    // A refused start ends the swap all the same, or every later run would try it again, outside all budgets.
    await engine.start(container.id).catch((error) => {
      if (!hasCode(error, "engine-refused")) throw error;
      refusal ??= error;
    });
  }
  releaseStore.dropSwap(swap.service);
  if (refusal) throw refusal;
}

function concerns(swap: Swap): (container: ContainerSummary) => boolean {
  return ({ id, labels }) =>
    labels[SWAP_ID] === swap.id || swap.slots.some(({ original }) => original?.id === id);
}

async function look(swap: Swap, { reader }: SwapTools): Promise<Snapshot> {
  const snapshot = await reader.snapshot((listed) => listed.filter(concerns(swap)));
  const problem = snapshot.listed
    .filter(concerns(swap))
    .map(({ id }) => snapshot.unreadable.get(id))
    .find(Boolean);
  if (problem) throw changed(problem);
  return snapshot;
}

function standInsOf(swap: Swap, { inspected }: Snapshot): Container[] {
  return [...inspected.values()].filter(({ labels }) => labels[SWAP_ID] === swap.id);
}

function changed(problem: string): HealError {
  return new HealError("engine-refused", problem, "Look at the containers: docker ps --all");
}
