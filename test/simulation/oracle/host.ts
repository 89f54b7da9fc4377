import type { HealProcess } from "../heal-process.ts";
import type { Oracle } from "./oracle.ts";

/** Judges a signal to the job, which then ends. */
export function judgeJobEnd(oracle: Oracle) {
  const { world, truth } = oracle;
  const intent = truth.intents.findLast(({ action, open }) => action === "end-job" && open);
  if (!intent) oracle.fail(1, "a job was ended with no intent in the audit log");
  if (intent?.paused) oracle.fail(5, "a job was ended while the host is paused");
  if (!world.job?.mayBeEnded)
    oracle.fail(1, "a job was ended that is not stuck, or that nobody let heal end");
  world.count("jobs ended");
  world.job?.end();
}

export function judgePrune(oracle: Oracle, run: HealProcess) {
  const { world, truth } = oracle;
  const intent = truth.intents.findLast((each) => each.run === run && each.action === "prune" && each.open);
  if (!intent) oracle.fail(1, "a prune with no intent in the audit log");
  if (intent?.paused) oracle.fail(5, "a prune while the host is paused");
  if (intent?.besideClaim) oracle.fail(6, "a prune during a deploy or a repair");
  world.count("prunes");
}
