import { guardNames } from "../incident/image-guard.ts";
import { type Action, type Outcome, targetOf } from "../model/action.ts";
import type { Lease } from "../model/claim.ts";
import { hasCode } from "../model/error.ts";
import type { Remedy } from "../model/policy.ts";
import { type Scrub, scrubberFor } from "../model/secrets.ts";
import { listed } from "../model/text.ts";
import type { DeployCommand } from "./deploy-command.ts";
import { endJob } from "./end-job.ts";
import {
  allowed,
  type Guard,
  mayPrune,
  notEnding,
  notForeign,
  notHeld,
  withinBudgets,
  withinHostBudget,
} from "./guards.ts";
import { outcomeOf } from "./remedy-outcome.ts";
import { commitSwap, resumeSwap, type SwapTools, swapIn, undoSwap } from "./swap.ts";
import { startTrial } from "./trial.ts";
import type { Writer } from "./writer.ts";

export interface Tools extends SwapTools, Writer {
  service: string;
  cwd?: string;
  adopt: Lease["adopt"];
  /** Once aborted, a remedy that is running is ended. */
  signal: AbortSignal;
  /** No remedy runs for longer. */
  longestMs: number;
  onDeployEnd?: DeployCommand["onEnd"];
  scrub: Scrub;
}

interface Row<A> {
  /** Asked in this order. */
  guards: Guard[];
  /** A text is the detail of an action that is done. */
  perform(action: A, tools: Tools): Promise<Outcome | string>;
}

const REPAIR = [notEnding, allowed, notForeign, notHeld, withinBudgets];
/** It needs no permission of its own: a swap must be undone even after its permission has expired. */
const UPKEEP = [notHeld];
const TRIAL = [notEnding, allowed, notHeld];

export const ACTIONS: { [Kind in Action["kind"]]: Row<Action & { kind: Kind }> } = {
  start: {
    guards: REPAIR,
    perform: ({ container }, { engine }) =>
      engine.start(container.id).then(() => `started ${container.name}`),
  },
  restart: {
    guards: REPAIR,
    perform: ({ container }, { engine }) =>
      engine.restart(container).then(() => `restarted ${container.name}`),
  },
  exec: {
    guards: REPAIR,
    perform: async ({ remedy, container }, { engine, invokedBy, signal, scrub, longestMs }) => {
      const bounded = within(longestMs, remedy);
      const result = await engine.exec({ ...bounded, containerId: container.id, invokedBy, signal });
      return outcomeOf(result, bounded, signal, scrub);
    },
  },
  run: {
    guards: REPAIR,
    perform: async (
      { remedy, container },
      { runOnHost, service, invokedBy, cwd, signal, scrub, adopt, longestMs },
    ) => {
      const bounded = within(longestMs, remedy);
      const env = {
        HEAL_INVOKED_BY: invokedBy,
        HEAL_SERVICE: service,
        HEAL_CONTAINER: container?.name ?? "",
      };
      const result = await runOnHost({ ...bounded, env, cwd, signal, adopt: (pid) => adopt(pid, "end") });
      return outcomeOf(result, bounded, signal, scrub);
    },
  },
  redeploy: { guards: REPAIR, perform: deploy },
  swap: {
    guards: [notEnding, allowed, notForeign, notHeld, withinHostBudget],
    perform: ({ swap, recipes }, tools) =>
      swapIn(swap, recipes, tools).then(() => `started ${swap.release} in its place`),
  },

  trial: { guards: TRIAL, perform: ({ trial, start }, tools) => startTrial(trial, start, tools) },
  "before-trial": { guards: TRIAL, perform: deploy },
  // No pause keeps a trial running: it is heal's own, and holds a second copy of the service.
  "remove-trial": {
    guards: [],
    perform: ({ trial }, { engine }) => engine.removeTrial(trial).then(() => `removed ${trial}`),
  },

  // The caller's own command, which no pause of heal's forbids.
  deploy: { guards: [], perform: deploy },
  "commit-swap": {
    guards: UPKEEP,
    perform: ({ swap }, tools) =>
      commitSwap(swap, tools).then(() => `${swap.release} has passed its checks and stays`),
  },
  "resume-swap": {
    guards: UPKEEP,
    perform: ({ swap }, tools) => resumeSwap(swap, tools).then(() => `started ${swap.release} again`),
  },
  "undo-swap": {
    guards: UPKEEP,
    perform: async ({ swap }, tools) => {
      await undoSwap(swap, tools);
      return swap.slots.some(({ original }) => original)
        ? "the original is restored"
        : "the stand-in is removed";
    },
  },
  "stop-original": {
    guards: UPKEEP,
    perform: ({ container }, { engine }) => engine.stop(container).then(() => `stopped ${container.name}`),
  },
  "remove-original": {
    guards: UPKEEP,
    perform: async ({ container, standIns, guard }, { engine, reader, service }) => {
      // Saving the original takes time, and only its stand-ins keep the volumes that they use from a prune.
      const { listed: now } = await reader.snapshot(() => []);
      if (standIns.length === 0 || !standIns.every(({ id }) => now.some((each) => each.id === id)))
        return { outcome: "denied", detail: `the stand-in of ${container.name} is gone, so it is kept` };
      const placeholder = `heal-keep-volumes-${container.id.slice(0, 12)}`;
      if (guard) await engine.guardVolumes(guard.volumes, guard.image, service, placeholder);
      await engine.remove(container.id);
      return `removed ${container.name}, and none of its volumes`;
    },
  },
  "clear-leftovers": {
    guards: UPKEEP,
    perform: async ({ leftovers, withJournal }, { engine, releaseStore, service }) => {
      for (const { id } of leftovers) await engine.remove(id);
      if (withJournal) releaseStore.dropSwap(service);
      return `cleared ${listed(leftovers.map(({ name }) => name)) || "the swap's journal"}`;
    },
  },
  "guard-image": {
    guards: UPKEEP,
    perform: async ({ image }, { engine, service }) => {
      const { tag, placeholder } = guardNames(service, image.id);
      await engine.guardImage(image, tag, placeholder);
      return `guarded ${tag} against pruning`;
    },
  },
  "release-image": {
    guards: UPKEEP,
    perform: async ({ imageId }, { engine, service }) => {
      const { tag, placeholder } = guardNames(service, imageId);
      await engine.remove(placeholder);
      await engine.untag(tag);
      return `no longer guards ${tag}`;
    },
  },
  "end-job": { guards: UPKEEP, perform: ({ job }) => endJob(job) },
  prune: {
    guards: [mayPrune],
    perform: async (_, { engine }) =>
      `freed ${Math.round((await engine.prune()) / 2 ** 20)} MB of dangling images and build cache`,
  },
};

/** Does one change that has been admitted. The gate alone calls this. */
export async function perform(action: Action, tools: Tools): Promise<Outcome> {
  const target = targetOf(action);
  const scrub = target ? scrubberFor(target, tools.scrub) : tools.scrub;
  try {
    const result = await (ACTIONS[action.kind] as Row<Action>).perform(action, { ...tools, scrub });
    return typeof result === "string" ? { outcome: "done", detail: result } : result;
  } catch (error) {
    if (hasCode(error, "engine-forbidden"))
      return { outcome: "failed", detail: scrub(`${error.problem} ${error.cure}`), needsPerson: true };
    if (!hasCode(error, "engine-refused", "engine-unreachable", "engine-stopped")) throw error;
    const [refused, uncertain] = [error.code === "engine-refused", error.code === "engine-unreachable"];
    return { outcome: "failed", detail: scrub(error.problem), refused, uncertain };
  }
}

async function deploy(
  { argv, what = "the deploy command" }: { argv: string[]; what?: string },
  { runDeploy, invokedBy, adopt, scrub, onDeployEnd: onEnd }: Tools,
): Promise<Outcome> {
  const failure = await runDeploy({ argv, invokedBy, onEnd, adopt: (pid) => adopt(pid, "spare") });
  return {
    outcome: failure ? "failed" : "done",
    detail: `${what} ${scrub(failure ?? "exited with 0")}`,
  };
}

function within(longestMs: number, remedy: Remedy): Remedy {
  return { ...remedy, timeoutMs: Math.min(remedy.timeoutMs, longestMs) };
}
