import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { findsServices } from "../../incident/projects.ts";
import { HealError, messageOf } from "../../model/error.ts";
import { exitCodeOf, type LoopReport } from "../../model/report.ts";
import { postDeploy } from "../../reconcile/post-deploy.ts";
import { runLoop } from "../../reconcile/run.ts";
import { saveLastDeploy } from "../../store/last-deploy.ts";
import { loopCommand } from "../loop.ts";
import { durationOption, type GlobalOptions } from "../options.ts";
import { requireServices } from "../setting.ts";
import { reportHtml } from "./report.ts";
import { stepSummary } from "./step-summary.ts";

interface DeployOptions extends GlobalOptions {
  report?: string;
  wait?: string;
}

export function deployCommand(
  options: DeployOptions,
  services: string[],
  command: string[],
): Promise<number> {
  if (command.length > 0) return postDeployCommand(options, services, command);
  throw new HealError(
    "usage",
    "`heal deploy` needs the deploy command after `--`.",
    "Write it like: heal deploy web -- docker compose up -d\nTo check a deploy that has already run: heal post-deploy",
  );
}

export function postDeployCommand(
  options: DeployOptions,
  services: string[],
  command: string[],
): Promise<number> {
  const waitMs = options.wait === undefined ? undefined : durationOption("--wait", options.wait);
  return loopCommand("post-deploy", options, async (host, stop, setting) => {
    // A labelled container may not exist before its first deploy.
    if (command.length === 0 || !findsServices(host.policy)) await requireServices(services, setting);
    if (options.report) prepareFolder(options.report);
    const progress = (text: string): void => void (options.quiet || process.stderr.write(`heal: ${text}\n`));
    const deploy = { services, command: command.length > 0 ? command : undefined };
    const report = await runLoop(
      { ...host, progress },
      "post-deploy",
      (run) => postDeploy(run, deploy),
      stop,
      waitMs ?? host.policy.limits.runMs,
    );
    try {
      publish(report, options.report);
    } catch (error) {
      // The verdict matters more than its report.
      host.log.warn(`Could not write the report: ${messageOf(error)}`);
    }
    try {
      // A check that looked at nothing must not hide the deploy before it.
      if (!report.dryRun && report.services.length > 0) saveLastDeploy(setting.directory, report, Date.now());
    } catch (error) {
      host.log.warn(`Could not save the deploy for the board: ${messageOf(error)}`);
    }
    return report;
  });
}

function prepareFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw new HealError(
      "usage",
      `Cannot make the report's folder: ${messageOf(error)}.`,
      "Give --report a folder that this user may write.",
    );
  }
}

function publish(report: LoopReport, folder: string | undefined): void {
  const exitCode = exitCodeOf(report);
  const summaryFile = process.env.GITHUB_STEP_SUMMARY;
  if (summaryFile) appendFileSync(summaryFile, stepSummary(report, exitCode));
  if (folder)
    writeFileSync(
      join(folder, "index.html"),
      reportHtml(report, { host: hostname(), atMs: Date.now(), exitCode }),
    );
}
