import type { Ports } from "../../reconcile/ports.ts";
import { createLog } from "../diagnostics.ts";
import type { GlobalOptions } from "../options.ts";
import { findSetting, requireService } from "../setting.ts";
import { openMessenger, openPorts } from "../wiring.ts";

/** For a person's command about one service. Unlike a loop's, its failure calls nobody. */
export async function openService(
  command: string,
  name: string | undefined,
  options: GlobalOptions,
): Promise<{ service: string; ports: Ports }> {
  const setting = findSetting(options);
  const { policy, invalid, directory } = setting;
  if (invalid) throw invalid;
  const service = await requireService(command, name, setting);
  const dryRun = options.dryRun === true;
  const log = createLog();
  const messenger = openMessenger(policy, directory, { dryRun, log });
  const progress = (text: string): void => void (options.quiet || process.stderr.write(`heal: ${text}\n`));
  return { service, ports: { ...openPorts(policy, directory, messenger, log, options), progress } };
}
