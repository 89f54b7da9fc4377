import { readVariables, VARIABLES_FILE } from "../../config/variables-file.ts";
import { scrubberOf } from "../../model/secrets.ts";
import { counted } from "../../model/text.ts";
import { below } from "../../setup/install/plan.ts";
import { adoptVariables } from "../../setup/install/variables.ts";
import { openEngine } from "../engine.ts";
import type { GlobalOptions } from "../options.ts";
import { colors, print, printJson, table } from "../output.ts";
import { findSetting } from "../setting.ts";
import { checkBrowser } from "./browser.ts";
import { checkChannels } from "./channels.ts";
import { checkEngine, checkReleases } from "./engine.ts";
import { checkGate, checkRecursionGuard } from "./fence.ts";
import { type Finding, problemFrom } from "./finding.ts";
import { checkPolicy } from "./policy.ts";
import { checkAudit, checkState } from "./state.ts";
import { checkTimers, findInstalled } from "./timers.ts";

interface DoctorOptions extends GlobalOptions {
  notify?: boolean;
  root?: string;
}

type Check = [name: string, run: () => Finding[] | Promise<Finding[]>];
type Line = Finding & { check: string };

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
  const checks: Check[] = [
    ["policy", () => checkPolicy(setting, Date.now())],
    ["engine", () => checkEngine(openEngine(scrub), policy)],
    ["state", () => checkState(directory)],
    ["audit", () => checkAudit(directory)],
    ["browser", () => (policy ? checkBrowser(policy) : [])],
    ["timers", () => checkTimers({ installed, setting, variables, root, nowMs: Date.now() })],
    ["known-good", () => (policy ? checkReleases(() => openEngine(scrub), policy, directory) : [])],
    ["fence", () => checkGate(policy)],
    ["recursion", () => checkRecursionGuard([process.execPath, process.argv[1] ?? ""])],
    ["channels", () => (policy ? checkChannels(policy, directory, options) : [])],
  ];
  // The cures are heal's own words, and a mask would garble a command in them.
  const lines = (await Promise.all(checks.map(examine)))
    .flat()
    .map((line) => ({ ...line, text: scrub(line.text) }));
  const ok = !lines.some(({ level }) => level === "problem");
  if (options.json) {
    if (!ok || !options.quiet)
      printJson({ ok, findings: lines.map((line) => ({ ...line, cure: cureOf(line) })) });
  } else if (!options.quiet) print([...rowsOf(lines), "", summaryOf(lines)]);
  else print(rowsOf(lines.filter(({ level }) => level === "problem")));
  if (setting.invalid) return 2;
  return ok ? 0 : 1;
}

/** One check that cannot be made must not hide the others. */
async function examine([check, run]: Check): Promise<Line[]> {
  try {
    return (await run()).map((finding) => ({ check, ...finding }));
  } catch (error) {
    return [{ check, ...problemFrom(error) }];
  }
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
  return problems === 0 ? "Nothing is wrong." : `${counted(problems, "problem")} to mend.`;
}
