import { findsServices } from "../../incident/projects.ts";
import { HealError } from "../../model/error.ts";
import { postDeploy } from "../../reconcile/post-deploy.ts";
import { runLoop } from "../../reconcile/run.ts";
import { createLog } from "../diagnostics.ts";
import { loopCommand } from "../loop.ts";
import { durationOption, type GlobalOptions } from "../options.ts";
import { requireServices } from "../setting.ts";
import { DeployPublisher } from "./publisher.ts";

interface DeployOptions extends GlobalOptions {
  report?: string;
  wait?: string;
}

export function deployCommand(
  options: DeployOptions,
  services: string[],
  command: string[],
): Promise<number> {
  return published(options, async (publisher) => {
    if (command.length > 0) return deployAndCheck(options, services, command, publisher);
    throw new HealError(
      "usage",
      "`heal deploy` needs the deploy command after `--`.",
      "Write it like: heal deploy web -- docker compose up -d\nTo check a deploy that has already run: heal post-deploy",
    );
  });
}

export function postDeployCommand(options: DeployOptions, services: string[]): Promise<number> {
  return published(options, (publisher) => deployAndCheck(options, services, [], publisher));
}

export async function published(
  options: DeployOptions,
  work: (publisher: DeployPublisher) => Promise<number>,
): Promise<number> {
  const publisher = new DeployPublisher(options.report, createLog());
  try {
    return await work(publisher);
  } catch (error) {
    publisher.failure(error);
    throw error;
  }
}

function deployAndCheck(
  options: DeployOptions,
  services: string[],
  command: string[],
  publisher: DeployPublisher,
): Promise<number> {
  const waitMs = options.wait === undefined ? undefined : durationOption("--wait", options.wait);
  return loopCommand("post-deploy", options, async (ports, stop, setting) => {
    // A labelled container may not exist before its first deploy.
    if (command.length === 0 || !findsServices(ports.policy)) await requireServices(services, setting);
    if (!options.dryRun) publisher.announce(setting.directory, services);
    const progress = (text: string): void => void (options.quiet || process.stderr.write(`heal: ${text}\n`));
    const deploy = {
      services,
      command: command.length > 0 ? command : undefined,
      waitMs: waitMs ?? ports.policy.limits.runMs,
    };
    const onDeployEnd = publisher.recording(command, ports.scrub);
    const report = await runLoop({ ...ports, progress, onDeployEnd }, postDeploy(deploy), { stop });
    publisher.verdict(report, setting.directory);
    return report;
  });
}
