import type { Outcome } from "../model/action.ts";
import { oneLine } from "../model/text.ts";
import type { TrialStart } from "../model/trial.ts";
import type { Tools } from "./actions.ts";

export async function startTrial(
  container: string,
  start: TrialStart,
  tools: Tools,
): Promise<Outcome | string> {
  const { engine, runOnHost, invokedBy, signal, longestMs, adopt, scrub } = tools;
  if ("recipe" in start) {
    await engine.start(await engine.create(start.recipe, start.image, container));
    return `started ${container}`;
  }
  // Should heal die, the next run ends Compose first, so that no container appears after the clean-up.
  const result = await runOnHost({
    ...{ ...start, signal, timeoutMs: longestMs },
    env: { HEAL_INVOKED_BY: invokedBy },
    adopt: (pid) => adopt(pid, "end"),
  });
  if (result.kind === "exited" && result.exitCode === 0) return `started ${container}`;
  const said = result.kind === "exited" ? scrub(result.output).trim().split("\n").at(-1) : undefined;
  const why = result.kind === "not-started" ? result.cause : (said ?? "it was cut short");
  return { outcome: "failed", detail: `Compose did not start the trial: ${oneLine(why, 300)}` };
}
