import { readVariables, VARIABLES_FILE } from "../config/variables-file.ts";
import { scrubberOf } from "../model/secrets.ts";
import { counted } from "../model/text.ts";
import { examine, type Line } from "../setup/doctor/examinations.ts";
import type { Finding } from "../setup/doctor/finding.ts";
import { findInstalled } from "../setup/doctor/installed.ts";
import { below } from "../setup/install/plan.ts";
import { adoptVariables } from "../setup/install/variables.ts";
import { systemClock } from "./clock.ts";
import { openEngine } from "./engine.ts";
import type { GlobalOptions } from "./options.ts";
import { colors, print, printJson, table } from "./output.ts";
import { findSetting, readState, stateIfUsable } from "./setting.ts";

interface DoctorOptions extends GlobalOptions {
  notify?: boolean;
  root?: string;
}

const PAINT = { ok: colors.green, advice: colors.yellow, problem: colors.red };

/** Changes no container and no state, and takes no lock. */
export async function doctorCommand(options: DoctorOptions): Promise<number> {
  const { root } = options;
  const installed = findInstalled(root);
  const variables = readVariables(below(root, installed[0]?.paths?.variables ?? VARIABLES_FILE));
  adoptVariables(variables);
  const setting = findSetting(options);
  const { policy, directory } = setting;
  const scrub = scrubberOf(policy?.secrets ?? []);
  const found = await examine({
    ...setting,
    readState: () => readState(directory),
    stateIfUsable: () => stateIfUsable(directory),
    openEngine: () => openEngine(scrub),
    installed,
    variables,
    command: [process.execPath, process.argv[1] ?? ""],
    clock: systemClock,
    root,
    notify: options.notify,
    dryRun: options.dryRun,
  });
  // The cures are heal's own words, and a mask would garble a command in them.
  const lines = found.map((line) => ({ ...line, text: scrub(line.text) }));
  const ok = !lines.some(({ level }) => level === "problem");
  if (options.json) {
    if (!ok || !options.quiet)
      printJson({
        ok,
        protected: isProtected(lines),
        findings: lines.map((line) => ({ ...line, cure: cureOf(line) })),
      });
  } else if (!options.quiet) print([...rowsOf(lines), "", summaryOf(lines)]);
  else print(rowsOf(lines.filter(({ level }) => level === "problem")));
  if (setting.invalid) return 2;
  return ok ? 0 : 1;
}

function cureOf(finding: Finding): string | null {
  return finding.level === "ok" ? null : finding.cure;
}

function rowsOf(lines: Line[]): string[] {
  return table(
    lines.flatMap((line) => {
      const [first = "", ...rest] = [line.text, cureOf(line) ?? []].flat().join("\n").split("\n");
      return [[PAINT[line.level](line.level), line.check, first], ...rest.map((text) => ["", "", text])];
    }),
  );
}

function summaryOf(lines: Line[]): string {
  const problems = lines.filter(({ level }) => level === "problem").length;
  if (problems > 0) return `${counted(problems, "problem")} to mend.`;
  return isProtected(lines) ? "Nothing is wrong." : "This host is not protected yet: see `protection` above.";
}

function isProtected(lines: Line[]): boolean {
  return lines.some(({ check, level }) => check === "protection" && level === "ok");
}
