import type { ExecResult } from "../docker/exec.ts";
import type { Action, Outcome } from "../model/action.ts";
import { hasCode } from "../model/error.ts";
import type { Remedy } from "../model/policy.ts";
import { type Scrub, scrubberOf } from "../model/secrets.ts";
import { oneLine } from "../model/text.ts";
import { formatSpan } from "../model/time.ts";
import type { Hands } from "./hands.ts";
import type { HostCommand, HostResult } from "./host-command.ts";

export interface Workplace extends Pick<HostCommand, "signal" | "adopt" | "cwd"> {
  hands: Hands;
  service: string;
  invokedBy: string;
  scrub: Scrub;
}

/** Does one authorized action. The gate alone calls this. */
export async function perform(action: Action, workplace: Workplace): Promise<Outcome> {
  const scrub: Scrub = (text) => workplace.scrub(scrubberOf(action.container?.secrets ?? [])(text));
  try {
    return await dispatch(action, { ...workplace, scrub });
  } catch (error) {
    if (hasCode(error, "engine-forbidden")) {
      return { outcome: "failed", detail: scrub(`${error.problem} ${error.cure}`), needsPerson: true };
    }
    if (!hasCode(error, "engine-refused", "engine-unreachable")) throw error;
    return {
      outcome: "failed",
      detail: scrub(error.problem),
      uncertain: error.code === "engine-unreachable",
    };
  }
}

async function dispatch(action: Action, workplace: Workplace): Promise<Outcome> {
  const { hands, invokedBy, signal, scrub } = workplace;
  switch (action.kind) {
    case "start":
      await hands.engine.start(action.container.id);
      return { outcome: "done", detail: `started ${action.container.name}` };
    case "restart":
      await hands.engine.restart(action.container);
      return { outcome: "done", detail: `restarted ${action.container.name}` };
    case "exec": {
      const result = await hands.engine.exec({
        ...action.remedy,
        containerId: action.container.id,
        invokedBy,
        signal,
      });
      return outcomeOf(result, action.remedy, signal, scrub);
    }
    case "run": {
      const env = {
        HEAL_INVOKED_BY: invokedBy,
        HEAL_SERVICE: workplace.service,
        HEAL_CONTAINER: action.container?.name ?? "",
      };
      const { cwd, adopt } = workplace;
      return outcomeOf(
        await hands.runOnHost({ ...action.remedy, env, cwd, adopt, signal }),
        action.remedy,
        signal,
        scrub,
      );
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
