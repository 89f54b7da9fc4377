import type { ActionReport, LoopReport, ServiceReport } from "../model/report.ts";
import { oneLine } from "../model/text.ts";
import { TRIAL_WORDS } from "../model/trial.ts";
import type { GlobalOptions } from "./options.ts";
import { colors, paintState, print, printJson, table } from "./output.ts";

const LOG_LINES = 10;

export function printReport(report: LoopReport, { json, quiet }: GlobalOptions): void {
  const { loop, dryRun, stop, reason, notes, changedHost } = report;
  const services = quiet && !json ? report.services.filter(isNews) : report.services;
  if (quiet && !changedHost && !services.some(isNews) && (stop === "goal-met" || stop === "skipped")) return;
  if (json) {
    printJson({
      loop: report.command ?? loop,
      dry_run: dryRun,
      stop,
      reason,
      notes,
      services: services.map(({ iterations: _iterations, trial, ...service }) => ({
        ...service,
        trial: trial && { ...trial, pages: undefined },
      })),
    });
    return;
  }
  const rows = services.flatMap((service) => [
    [service.name, paintState(service.state), service.reason],
    ...trialLines(service).map((line) => ["", "", line]),
    ...service.actions.map((action) => ["", "", actionLine(action)]),
    ...(service.conditions ?? []).map(({ name, holds, reason }) => [
      "",
      "",
      `${holds ? colors.green("yes") : colors.red("no ")} ${name}: ${reason}`,
    ]),
  ]);
  print([
    ...table(rows),
    ...(notes ?? []).map((note) => (loop === "learn" ? note : `host: ${note}`)),
    closingLine(report),
  ]);
}

function trialLines({ trial }: ServiceReport): string[] {
  if (!trial) return [];
  const log = trial.log?.split("\n").slice(-LOG_LINES) ?? [];
  return [
    `${colors.bold(TRIAL_WORDS[trial.outcome])}: ${trial.reason}`,
    ...log.map((line) => `| ${oneLine(line)}`),
  ];
}

function isNews({ state, actions, stop, trial }: ServiceReport): boolean {
  if (trial && trial.outcome !== "passed" && trial.outcome !== "not-needed") return true;
  return stop !== undefined || actions.length > 0 || ["failing", "unknown", "emergency"].includes(state);
}

function actionLine({ action, outcome, container, detail }: ActionReport): string {
  return outcome === "planned"
    ? `${colors.bold(`would ${/^(re)?start$/.test(action) ? action : "repair"} ${container ?? "it"}`)}: ${detail.split("; ").at(-1)}`
    : `${colors.bold(`${action} ${outcome}`)}: ${detail}`;
}

function closingLine({ loop, command = loop, dryRun, stop, reason, services }: LoopReport): string {
  const wouldRepair = services.some(({ actions }) => actions.some(({ outcome }) => outcome === "planned"));
  const verdict = `${wouldRepair ? "would repair" : stop}${reason ? `: ${reason}` : ""}`;
  return `${command}${dryRun ? " (dry run, nothing changed)" : ""}: ${verdict}`;
}
