import type { ExecResult } from "../docker/exec.ts";
import { guardNames } from "../incident/image-guard.ts";
import type { Action, Chore, Outcome } from "../model/action.ts";
import { hasCode } from "../model/error.ts";
import type { Remedy } from "../model/policy.ts";
import { type Scrub, scrubberFor } from "../model/secrets.ts";
import { listed, oneLine } from "../model/text.ts";
import { formatSpan } from "../model/time.ts";
import type { Lock } from "../store/lock.ts";
import { endJob } from "./end-job.ts";
import type { HostResult } from "./host-command.ts";
import { commitSwap, type SwapTools, swapIn, undoSwap } from "./swap.ts";
import type { Writer } from "./writer.ts";

export interface Workplace extends SwapTools, Writer {
  service: string;
  cwd?: string;
  lock: Lock;
  signal: AbortSignal;
  scrub: Scrub;
}

/** Does one authorized change. The gate alone calls this. */
export async function perform(work: Action | Chore, workplace: Workplace): Promise<Outcome> {
  const scrub =
    "container" in work && work.container ? scrubberFor(work.container, workplace.scrub) : workplace.scrub;
  try {
    return await dispatch(work, { ...workplace, scrub });
  } catch (error) {
    if (hasCode(error, "engine-forbidden")) {
      return { outcome: "failed", detail: scrub(`${error.problem} ${error.cure}`), needsPerson: true };
    }
    if (!hasCode(error, "engine-refused", "engine-unreachable", "engine-stopped")) throw error;
    return {
      outcome: "failed",
      detail: scrub(error.problem),
      uncertain: error.code === "engine-unreachable",
    };
  }
}

async function dispatch(work: Action | Chore, workplace: Workplace): Promise<Outcome> {
  const { engine, service, invokedBy, signal, scrub, cwd, lock } = workplace;
  const done = (detail: string): Outcome => ({ outcome: "done", detail });
  switch (work.kind) {
    case "start":
      await engine.start(work.container.id);
      return done(`started ${work.container.name}`);
    case "restart":
      await engine.restart(work.container);
      return done(`restarted ${work.container.name}`);
    case "exec": {
      const result = await engine.exec({ ...work.remedy, containerId: work.container.id, invokedBy, signal });
      return outcomeOf(result, work.remedy, signal, scrub);
    }
    case "run": {
      const env = {
        HEAL_INVOKED_BY: invokedBy,
        HEAL_SERVICE: service,
        HEAL_CONTAINER: work.container?.name ?? "",
      };
      const result = await workplace.runOnHost({
        ...work.remedy,
        env,
        cwd,
        signal,
        adopt: (pid) => lock.adopt(pid, "end"),
      });
      return outcomeOf(result, work.remedy, signal, scrub);
    }
    case "deploy":
    case "redeploy": {
      const failure = await workplace.runDeploy({
        argv: work.argv,
        invokedBy,
        adopt: (pid) => lock.adopt(pid, "spare"),
      });
      return {
        outcome: failure ? "failed" : "done",
        detail: `the deploy command ${scrub(failure ?? "exited with 0")}`,
      };
    }
    case "swap":
      await swapIn(work.swap, work.recipes, workplace);
      return done(`started ${work.swap.release} in its place`);
    case "commit-swap":
      await commitSwap(work.swap, workplace);
      return done(`${work.swap.release} has passed its checks and stays`);
    case "undo-swap":
      await undoSwap(work.swap, workplace);
      return done(
        work.swap.slots.some(({ original }) => original)
          ? "the original is restored"
          : "the stand-in is removed",
      );
    case "stop-original":
      await engine.stop(work.container);
      return done(`stopped ${work.container.name}`);
    case "remove-original": {
      const { container, guard } = work;
      if (guard)
        await engine.guardVolumes(
          guard.volumes,
          guard.image,
          service,
          `heal-keep-volumes-${container.id.slice(0, 12)}`,
        );
      await engine.remove(container.id);
      return done(`removed ${container.name}, and none of its volumes`);
    }
    case "clear-leftovers":
      for (const { id } of work.leftovers) await engine.remove(id);
      if (work.withJournal) workplace.releaseStore.dropSwap(service);
      return done(`cleared ${listed(work.leftovers.map(({ name }) => name)) || "the swap's journal"}`);
    case "end-job":
      return endJob(work.job);
    case "prune":
      return done(
        `freed ${Math.round((await engine.prune()) / 2 ** 20)} MB of dangling images and build cache`,
      );
    case "guard-image": {
      const { tag, placeholder } = guardNames(service, work.image.id);
      await engine.guardImage(work.image, tag, placeholder);
      return done(`guarded ${tag} against pruning`);
    }
    case "release-image": {
      const { tag, placeholder } = guardNames(service, work.imageId);
      await engine.remove(placeholder);
      await engine.untag(tag);
      return done(`no longer guards ${tag}`);
    }
  }
}

function outcomeOf(
  result: ExecResult | HostResult,
  remedy: Remedy,
  signal: AbortSignal,
  scrub: Scrub,
): Outcome {
  const late = signal.aborted
    ? "was cut short as the run ended"
    : `timed out after ${formatSpan(remedy.timeoutMs)}`;
  switch (result.kind) {
    case "exited": {
      if (result.exitCode === 0) return { outcome: "done", detail: "the command exited with 0" };
      const lastLines = oneLine(scrub(result.output).trim().split("\n").slice(-3).join("\n"), 300);
      return {
        outcome: "failed",
        detail: `the command exited with ${result.exitCode}${lastLines && `: ${lastLines}`}`,
      };
    }
    case "ended":
      return { outcome: "failed", detail: `the command ${late} and was ended` };
    case "still-running":
      return {
        outcome: "failed",
        detail: `the command ${late} and still runs in the container`,
        needsPerson: true,
      };
    case "not-started":
      return { outcome: "failed", detail: `the command did not start: ${scrub(result.cause)}` };
  }
}
