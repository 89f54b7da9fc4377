import { applyReset } from "../incident/operator.ts";
import { HealError } from "../model/error.ts";
import { incidentsOf, recordOf } from "../model/state.ts";
import { listed } from "../model/text.ts";
import { clearTrouble } from "../reconcile/troubles.ts";
import { DAEMON_FILE } from "../store/daemon-sign.ts";
import type { StateDirectory } from "../store/directory.ts";
import type { Audience } from "./host.ts";
import { operator, remarkOf } from "./operator.ts";
import type { GlobalOptions } from "./options.ts";
import { printDone } from "./output.ts";
import { audienceOf, findStateSetting, openStateStore, requireServices, type Setting } from "./setting.ts";

const LONGEST_NOTE = 2000;

export async function resetCommand(
  options: GlobalOptions & { loop?: string; note?: string },
  [service]: string[],
): Promise<number> {
  const setting = findStateSetting(options);
  if (options.loop && !service) return forgetLoop(options.loop, setting, options);
  if (!service || options.loop)
    throw new HealError(
      "usage",
      "`heal reset` needs either a service or --loop.",
      "Write it like: heal reset web",
    );
  await requireServices([service], setting);
  if (options.note && options.note.length > LONGEST_NOTE) {
    throw new HealError(
      "usage",
      `A note may have ${LONGEST_NOTE} characters.`,
      "Put the rest into a runbook, where `heal recall` finds it too.",
    );
  }
  const note = options.note && (await remarkOf(options.note, setting.policy, LONGEST_NOTE));
  openStateStore(setting.directory, options.dryRun).change(({ state, audit }) => {
    applyReset(state, service);
    // A note is about the open incident, or else about the one that closed last.
    const open = incidentsOf(recordOf(state, service))[0];
    const closed = state.lessons.findLast((lesson) => lesson.service === service);
    const about = open ?? closed;
    if (note && about) about.note = note;
    const text = `budgets cleared by ${operator()}${note ? `: ${note}` : ""}`;
    audit({
      kind: "reset",
      service,
      incident: open?.id ?? (note && closed?.incident),
      text,
      data: note ? { note } : undefined,
    });
  });
  printDone(options, `The budgets of ${service} are cleared, and the next pass may repair it.`, {
    reset: service,
  });
  return 0;
}

async function forgetLoop(loop: string, setting: Setting, options: GlobalOptions): Promise<number> {
  await forgetLoops([loop], audienceOf(setting), setting.directory, options.dryRun === true);
  printDone(options, `heal no longer expects the ${loop} loop to run.`, { forgotten: loop });
  return 0;
}

export async function forgetLoops(
  loops: string[],
  audience: Audience,
  directory: StateDirectory,
  dryRun: boolean,
): Promise<void> {
  const [{ openVoice }, { createLog }] = await Promise.all([import("./host.ts"), import("./diagnostics.ts")]);
  const voice = openVoice(audience, directory, openStateStore(directory, dryRun), createLog(), dryRun);
  if (loops.includes("watch") && !dryRun) directory.remove(DAEMON_FILE);
  voice.store.change((change) => {
    const known = Object.keys(change.state.loops);
    for (const loop of loops) {
      if (!known.includes(loop))
        throw new HealError(
          "usage",
          `No loop named "${loop}" has run here.`,
          `These have: ${listed(known) || "none"}.`,
        );
      delete change.state.loops[loop];
      clearTrouble(voice, change, `quiet:${loop}`, `The ${loop} loop is no longer expected`);
      change.audit({ kind: "notice", text: `the ${loop} loop is no longer expected, says ${operator()}` });
    }
  });
  await voice.notifier.deliver();
}
