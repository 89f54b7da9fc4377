import { runByHand } from "../../reconcile/by-hand.ts";
import { type RollbackResult, rollBack } from "../../reconcile/rollback.ts";
import { refuseRecursion, stopSignal } from "../loop.ts";
import { operator } from "../operator.ts";
import { durationOption, type GlobalOptions } from "../options.ts";
import { colors, labelled, print, printJson } from "../output.ts";
import { openService } from "./ports.ts";

export async function rollbackCommand(
  options: GlobalOptions & { to?: string; wait?: string },
  [name]: string[],
): Promise<number> {
  refuseRecursion();
  const waitMs = options.wait === undefined ? undefined : durationOption("--wait", options.wait);
  const { service, ports } = await openService("rollback", name, options);
  const request = { service, to: options.to, by: operator(), waitMs: waitMs ?? ports.policy.limits.runMs };
  const results = await runByHand("rollback", ports, stopSignal(), (run) => rollBack(run, request));
  const code = exitCodeOf(results);
  if (options.json)
    printJson({ dry_run: options.dryRun === true, ok: code === 0, services: results.map(resultJson) });
  else if (!options.quiet || code !== 0 || results.some(({ outcome }) => outcome === "refused"))
    print(rollbackLines(results));
  return code;
}

/** A companion that may not go back is named, and is no failure. One that was tried in vain is. */
export function exitCodeOf([own, ...companions]: RollbackResult[]): number {
  const outcomes = [own, ...companions].map((each) => each?.outcome);
  if (outcomes.includes("unfinished")) return 3;
  return outcomes.includes("undone") || own?.outcome === "refused" || own?.now?.passes === false ? 1 : 0;
}

export function rollbackLines([own, ...companions]: RollbackResult[]): string[] {
  if (!own) return [];
  const isSplit = ({ outcome }: RollbackResult): boolean =>
    !["done", "planned", "unchanged"].includes(outcome);
  return [
    ...(own.outcome === "planned" ? ["Dry run, nothing changed."] : []),
    sentenceOf(own),
    ...companions.map((each) =>
      isSplit(each)
        ? colors.yellow(`Split: ${each.name} goes with ${own.name}. ${sentenceOf(each)}`)
        : sentenceOf(each),
    ),
    ...(own.notes ?? []),
    ...labelled([["Next", own.next]]),
  ];
}

function sentenceOf({ name, outcome, release, reason, now }: RollbackResult): string {
  const checks = now
    ? now.passes
      ? " It passes its checks."
      : ` It does not pass its checks: ${now.reason}.`
    : "";
  const why = reason?.replace(/\.$/, "");
  return {
    done: `${name} is back on ${release}.${checks}`,
    planned: `${name} would go back to ${release}.`,
    unchanged: `${name} runs ${release} already.${checks}`,
    refused: `${name} cannot go back, and is left as it is: ${why}.`,
    undone: `${name} did not go back: ${why}.${checks}`,
    unfinished: `The rollback of ${name} is not finished: ${why}.`,
  }[outcome];
}

function resultJson({
  name,
  outcome,
  release,
  releaseId,
  reason,
  now,
  notes = [],
  next,
  actions,
}: RollbackResult): object {
  return {
    ...{ name, outcome },
    release: release ? { id: releaseId ?? null, image: release } : null,
    reason: reason ?? null,
    passes: now?.passes ?? null,
    ...{ notes, actions },
    next: next ?? null,
  };
}
