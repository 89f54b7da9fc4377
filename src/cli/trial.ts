import { runLoop } from "../reconcile/run.ts";
import { trialLoop } from "../reconcile/trial-loop.ts";
import { published } from "./deploy/deploy.ts";
import { loopCommand } from "./loop.ts";
import { durationOption, type GlobalOptions } from "./options.ts";
import { requireServices } from "./setting.ts";

interface TrialOptions extends GlobalOptions {
  image?: string;
  report?: string;
  wait?: string;
}

export function trialCommand(options: TrialOptions, [service = ""]: string[]): Promise<number> {
  const waitMs = options.wait === undefined ? undefined : durationOption("--wait", options.wait);
  return published(options, (publisher) =>
    loopCommand("post-deploy", options, async (ports, stop, setting) => {
      await requireServices([service], setting);
      const progress = (text: string): void =>
        void (options.quiet || process.stderr.write(`heal: ${text}\n`));
      const loop = trialLoop(service, options.image, waitMs ?? ports.policy.limits.runMs);
      const onDeployEnd = publisher.recording(["docker", "compose"], ports.scrub);
      const report = {
        ...(await runLoop({ ...ports, progress, onDeployEnd }, loop, { stop })),
        command: "trial",
      };
      publisher.verdict(report, setting.directory);
      return report;
    }),
  );
}
