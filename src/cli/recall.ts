import { recall } from "../learn/recall/index.ts";
import { HealError } from "../model/error.ts";
import type { Hit } from "../model/recall.ts";
import { oneLine } from "../model/text.ts";
import { countOption, type GlobalOptions } from "./options.ts";
import { colors, print, printJson } from "./output.ts";
import { findStateSetting } from "./setting.ts";

export async function recallCommand(
  options: GlobalOptions & { count: string },
  words: string[],
  afterDashes: string[],
): Promise<number> {
  const text = [...words, ...afterDashes].join(" ");
  if (!oneLine(text))
    throw new HealError(
      "usage",
      "`heal recall` needs something to search for.",
      "Write it like: heal recall connection refused",
    );
  const count = countOption("--count", options.count);
  const { directory, policy } = findStateSetting(options);
  const { hits, ...about } = await recall(directory, policy, { text, count, dryRun: options.dryRun });
  for (const warning of about.warnings) process.stderr.write(`heal: ${warning}\n`);
  if (options.json) {
    printJson({ ...about, results: hits.map(({ curedBy, ...hit }) => ({ ...hit, cured_by: curedBy })) });
    return 0;
  }
  const isEmpty = about.indexed + about.unchanged === 0;
  if (hits.length > 0) print(hits.flatMap((hit) => ["", ...linesOf(hit)]).slice(1));
  else
    print([
      isEmpty ? "Nothing found: there are no incidents, notes, rules or runbooks yet." : "Nothing found.",
    ]);
  if (about.reason) print(["", colors.dim(`Keyword-only search: ${about.reason}.`)]);
  return 0;
}

function linesOf(hit: Hit): string[] {
  const facts = [hit.at && `${hit.at.slice(0, 16)}Z`, hit.state, hit.source].filter(Boolean).join(", ");
  const details = [hit.snippet, ...cureOf(hit).map(colors.green), colors.dim(oneLine(facts, 400))];
  return [
    `${colors.cyan(hit.kind.padEnd(8))}  ${colors.bold(oneLine(hit.title))}`,
    ...details.filter(Boolean).map((line) => `          ${line}`),
  ];
}

function cureOf({ kind, state, curedBy, note }: Hit): string[] {
  const cures = [
    ...(curedBy ? [`Cured by ${oneLine(curedBy)}.`] : []),
    ...(note ? [`A person noted: ${oneLine(note)}`] : []),
  ];
  return cures.length === 0 && kind === "incident" && state === "closed" ? ["No cure is recorded."] : cures;
}
