import { stripVTControlCharacters } from "node:util";
import picocolors from "picocolors";
import type { ServiceState } from "../model/report.ts";
import type { GlobalOptions } from "./options.ts";

const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
export const colors = picocolors.createColors(
  !NO_COLOR &&
    (FORCE_COLOR ? !/^(0|false)$/.test(FORCE_COLOR) : process.stdout.isTTY === true && TERM !== "dumb"),
);

const STATE_COLORS: Record<ServiceState, (text: string) => string> = {
  healthy: colors.green,
  healed: colors.green,
  starting: colors.cyan,
  held: colors.cyan,
  degraded: colors.yellow,
  unknown: colors.yellow,
  emergency: colors.magenta,
  failing: colors.red,
};

export function paintState(state: ServiceState): string {
  return STATE_COLORS[state](state);
}

export function print(lines: string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join("\n")}\n`);
}

export function printJson(value: unknown): void {
  print([JSON.stringify(value)]);
}

/** The result of a command that changed one small thing. */
export function printDone(options: GlobalOptions, text: string, fields: object): void {
  if (options.json) printJson({ dry_run: options.dryRun === true, ...fields });
  else if (!options.quiet) print([options.dryRun ? `Dry run, nothing changed. Otherwise: ${text}` : text]);
}

export function table(rows: string[][]): string[] {
  const widthOf = (cell = ""): number => stripVTControlCharacters(cell).length;
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => widthOf(row[column])))) ?? [];
  return rows.map((row) =>
    row
      .map((cell, column) => cell + " ".repeat((widths[column] ?? 0) - widthOf(cell)))
      .join("  ")
      .trimEnd(),
  );
}

/** "Label: text", for each that has a text. Unlike a table, it survives a narrow screen. */
export function labelled(facts: [label: string, text: string | false | undefined][]): string[] {
  return facts.flatMap(([label, text]) => (text ? [`${colors.bold(`${label}:`)} ${text}`] : []));
}

export function isoOf(ms: number | undefined): string | null {
  return ms === undefined ? null : new Date(ms).toISOString();
}
