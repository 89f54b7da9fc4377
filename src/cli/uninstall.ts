import { listed } from "../model/text.ts";
import { type Uninstalled, uninstall } from "../setup/install/uninstall.ts";
import { StateDirectory } from "../store/directory.ts";
import { lastChannels } from "../store/last-channels.ts";
import type { GlobalOptions } from "./options.ts";
import { print, printJson } from "./output.ts";
import { forgetLoops } from "./reset.ts";
import { stateIfUsable } from "./setting.ts";

export async function uninstallCommand(options: GlobalOptions & { root?: string }): Promise<number> {
  const dryRun = options.dryRun === true;
  const { states, ...result } = uninstall(options.root, dryRun);
  // Otherwise the next deploy would wake a person because the loops have gone quiet.
  for (const directory of states.map((path) => new StateDirectory(path))) {
    const loops = Object.keys(stateIfUsable(directory)?.loops ?? {}).filter((loop) => loop !== "post-deploy");
    if (loops.length > 0) await forgetLoops(loops, { notify: lastChannels(directory) }, directory, dryRun);
  }
  if (options.json) printJson({ dry_run: dryRun, ...result });
  else if (!options.quiet || result.removed.length > 0) print(linesOf(result, dryRun));
  return 0;
}

function linesOf({ stopped, removed, kept }: Omit<Uninstalled, "states">, dryRun: boolean): string[] {
  const keeping = kept.map((path) => `${dryRun ? "Would keep" : "Kept"} ${path}`);
  if (removed.length === 0) return ["Nothing that `heal install` wrote is here.", ...keeping];
  return [
    ...(stopped.length > 0
      ? [`${dryRun ? "Would stop" : "Stopped"} ${listed(stopped, stopped.length)}`]
      : []),
    ...removed.map((path) => `${dryRun ? "Would remove" : "Removed"} ${path}`),
    ...keeping,
    "",
    dryRun
      ? "Dry run, nothing changed."
      : "heal no longer runs from these files. If the policy has a `heartbeat`, pause its monitor.",
  ];
}
