import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import type { DeployCommand } from "../../gate/deploy-command.ts";
import { describeInvocation, invocationOf, secretsOfCommand } from "../../jobs/command-line.ts";
import { HealError, messageOf } from "../../model/error.ts";
import type { Log } from "../../model/log.ts";
import { exitCodeOf, type LoopReport } from "../../model/report.ts";
import { type Scrub, scrubberOf } from "../../model/secrets.ts";
import { formatInstant } from "../../model/time.ts";
import { stopsDeploy } from "../../model/trial.ts";
import type { StateDirectory } from "../../store/directory.ts";
import { saveLastDeploy } from "../../store/last-deploy.ts";
import { announceDeploy } from "../../store/running-deploys.ts";
import { recorderOf } from "../history.ts";
import { imagesOf } from "./images.ts";
import { noVerdictHtml, reportHtml } from "./report.ts";
import type { FailedCommand } from "./report-words.ts";
import { stepSummary } from "./step-summary.ts";

const MOST_OUTPUT_LINES = 80;

/** Tells of one deploy, from its start to its verdict: in the report, the step summary and on the board. */
export class DeployPublisher {
  private readonly summaryFile = process.env.GITHUB_STEP_SUMMARY;
  private failedCommand?: FailedCommand;
  private hasVerdict = false;
  private withdraw?: () => void;

  /** Replaces the report at once: however this run ends, an older "Passed" must not stand for it. */
  constructor(
    private readonly folder: string | undefined,
    private readonly log: Log,
  ) {
    const why = `This deploy began at ${formatInstant(Date.now())}. It is still running, or it was interrupted.`;
    try {
      if (folder) mkdirSync(folder, { recursive: true });
      this.writePage(() => noVerdictHtml(hostname(), why));
    } catch (error) {
      const cure = "Give --report a folder that this user may write.";
      throw new HealError("usage", `Cannot write the report: ${messageOf(error)}.`, cure);
    }
  }

  announce(directory: StateDirectory, services: string[]): void {
    this.trying("show the deploy on the board", () => {
      this.withdraw = announceDeploy(directory, services, Date.now());
    });
  }

  /** Keeps the output of a deploy command that fails, if there is a report to show it in. */
  recording(argv: string[], scrub: Scrub): DeployCommand["onEnd"] {
    if (!this.folder && !this.summaryFile) return undefined;
    return ({ failure, output }) => {
      const scrubOwn = scrubberOf(secretsOfCommand(argv, process.env));
      // A progress bar redraws its line after each carriage return.
      const lines = scrub(scrubOwn(output ?? "heal could not keep it: see the job's log."))
        .trimEnd()
        .split(/\r*\n/)
        .map((line) => line.slice(line.lastIndexOf("\r") + 1));
      this.failedCommand = failure
        ? {
            command: scrub(describeInvocation(invocationOf(argv))),
            failure: scrub(failure),
            output: lines.slice(-MOST_OUTPUT_LINES).join("\n"),
          }
        : undefined;
    };
  }

  verdict(report: LoopReport, directory: StateDirectory): void {
    this.hasVerdict = true;
    recorderOf(directory, this.log).flush();
    // After a trial alone, what runs is what the last deploy left.
    const isDeploy =
      !report.dryRun && !report.command && !report.services.some(({ trial }) => stopsDeploy(trial));
    const images = !isDeploy ? undefined : this.trying("name the images", () => imagesOf(report, directory));
    const { failedCommand, summaryFile } = this;
    const facts = { host: hostname(), atMs: Date.now(), exitCode: exitCodeOf(report), images, failedCommand };
    this.trying("write the report", () => this.writePage(() => reportHtml(report, facts)));
    if (summaryFile)
      this.trying("write the step summary", () =>
        appendFileSync(summaryFile, stepSummary(report, facts.exitCode, facts)),
      );
    if (isDeploy && report.services.length > 0)
      this.trying("save the deploy for the board", () =>
        saveLastDeploy(directory, report, facts.atMs, images),
      );
    this.trying("take the deploy off the board", () => this.withdraw?.());
  }

  failure(error: unknown): void {
    if (this.hasVerdict) return;
    const why = `heal stopped before it had a verdict. ${scrubberOf([])(messageOf(error))}`;
    this.trying("write the report", () =>
      this.writePage(() => noVerdictHtml(hostname(), why, this.failedCommand)),
    );
  }

  private writePage(page: () => string): void {
    if (this.folder) writeFileSync(join(this.folder, "index.html"), page());
  }

  /** The verdict matters more than any account of it. */
  private trying<T>(what: string, work: () => T): T | undefined {
    try {
      return work();
    } catch (error) {
      this.log.warn(`Could not ${what}: ${messageOf(error)}`);
      return undefined;
    }
  }
}
