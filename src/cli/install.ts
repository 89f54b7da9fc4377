import { loadPolicy } from "../config/load.ts";
import { HealError } from "../model/error.ts";
import { type Installed, type InstallRequest, install } from "../setup/install/install.ts";
import type { Way } from "../setup/install/warnings.ts";
import type { GlobalOptions } from "./options.ts";
import { print, printJson } from "./output.ts";
import { policySourceOf } from "./setting.ts";

interface InstallOptions extends GlobalOptions, InstallRequest {
  daemon?: boolean;
}

export function installCommand(options: InstallOptions, [scheduler = ""]: string[]): number {
  show(
    install(wayOf(scheduler, options), options, () => loadPolicy(policySourceOf(options))),
    options,
  );
  return 0;
}

function wayOf(scheduler: string, { daemon }: InstallOptions): Way {
  if (scheduler === "systemd") return daemon ? "daemon" : "timers";
  if (scheduler !== "cron") {
    const cure = "Run `heal install systemd` or `heal install cron`.";
    throw new HealError("usage", `heal cannot install for "${scheduler}".`, cure);
  }
  if (!daemon) return "cron";
  const cure = "Run `heal install systemd --daemon`, or leave out --daemon.";
  throw new HealError("usage", "cron cannot keep a daemon running.", cure);
}

function show(result: Installed, { json, quiet, dryRun }: InstallOptions): void {
  const { files, state, warnings, enable } = result;
  if (json) {
    printJson({ dry_run: dryRun === true, ...result });
    return;
  }
  const [write, prepare] = dryRun ? ["Would write", "Would prepare"] : ["Wrote", "Prepared"];
  if (!quiet || files.some(({ changed }) => changed)) {
    print([
      ...files.map(({ path, changed }) => `${changed ? write : "Unchanged:"} ${path}`),
      `${prepare} ${state.path}${state.group ? `, shared with the group ${state.group}` : ""}`,
      "",
      ...(dryRun ? ["Dry run, nothing changed. Add --json to see the files' text."] : []),
      enable ? `To start it, run: ${enable}` : "cron reads the file by itself; there is nothing to enable.",
      "Then check it with: heal doctor --notify",
    ]);
  }
  for (const { text, cure } of warnings) process.stderr.write(`\nWarning: ${text}\n${cure}\n`);
}
