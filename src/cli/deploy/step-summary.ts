import type { Iteration, LoopReport, ServiceReport } from "../../model/report.ts";
import { oneLine } from "../../model/text.ts";
import {
  type DeployDetails,
  headlineOf,
  imagesNamed,
  iterationTitle,
  plainText,
  STATES,
  type Tone,
  TRIALS,
  VERDICTS,
} from "./report-words.ts";

const MARKS: Record<Tone, string> = { good: "✅", warn: "⚠️", bad: "❌", unsure: "❔" };
/** GitHub drops a summary of more than 1 MiB. */
const LONGEST_LOG = 4000;
const LONGEST_LINE = 700;

/** Markdown for GITHUB_STEP_SUMMARY. */
export function stepSummary(report: LoopReport, exitCode: number, details: DeployDetails = {}): string {
  // The meaning names services, which have to be quoted.
  const quoted = report.services.map((service) => ({ ...service, name: code(service.name) }));
  const { tone, title, meaning } = headlineOf({ ...report, services: quoted }, exitCode, details);
  const failed = details.failedCommand;
  const blocks = [
    `## ${MARKS[tone]} heal: ${title}`,
    `${meaning} Exit code ${exitCode}${report.dryRun ? " (dry run)" : ""}.`,
    code(report.reason ?? ""),
    failed ? `### ${code(`${failed.command} ${failed.failure}`)}\n\n${fenced(failed.output)}` : "",
    ...report.services.flatMap((each) => serviceBlocks(each, imagesNamed(details, each.name))),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function serviceBlocks(
  { name, state, reason, actions, iterations = [], conditions = [], trial }: ServiceReport,
  images: [string, string][],
): string[] {
  const log = iterations.findLast((iteration) => iteration.log)?.log ?? trial?.log;
  const repairs = actions.map(
    ({ action, outcome, detail }) => `- ${code(`${action} ${outcome}: ${detail}`)}`,
  );
  return [
    `### ${code(name)}: ${STATES[state][0]}`,
    code(reason),
    images.map(([caption, image]) => `${caption}: ${code(image)}`).join(". "),
    trial ? `Trial: **${TRIALS[trial.outcome][0]}**. ${code(trial.image ?? "")} ${code(trial.reason)}` : "",
    (iterations.length > 0 ? iterations.flatMap(iterationLines) : repairs).join("\n"),
    conditions
      .map((each) => `- ${each.holds ? "Met" : "**Not met**"}: ${code(`${each.name}: ${each.reason}`)}`)
      .join("\n"),
    log ? `<details><summary>Container log, condensed</summary>\n\n${fenced(log)}\n\n</details>` : "",
  ];
}

function iterationLines(iteration: Iteration, index: number): string[] {
  const [word, tone] = VERDICTS[iteration.verdict];
  const actions = iteration.actions.map((action) => ({ ...action, action: code(action.action) }));
  const facts = new Set([
    ...iteration.actions.map(({ action, outcome, detail }) => `${action} ${outcome}: ${detail}`),
    iteration.reason,
    ...iteration.pages.map(({ detail }) => detail),
  ]);
  return [
    `${index + 1}. ${MARKS[tone]} ${iterationTitle({ ...iteration, actions }, index)}: **${word}**`,
    ...[...facts].filter(Boolean).map((fact) => `    - ${code(fact)}`),
  ];
}

/** Only in code does GitHub leave links, @mentions and #references alone; backslashes do not stop them. */
function code(text: string): string {
  const line = oneLine(text, LONGEST_LINE);
  const ticks = ticksAround(line, 1);
  return line && `${ticks} ${line} ${ticks}`;
}

function fenced(log: string): string {
  const tail = plainText(log).slice(-LONGEST_LOG);
  const fence = ticksAround(tail, 3);
  return `${fence}text\n${tail}\n${fence}`;
}

function ticksAround(text: string, fewest: number): string {
  return "`".repeat(Math.max(fewest, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}
