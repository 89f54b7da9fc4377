import { amendIncidents, applyReset } from "../incident/operator.ts";
import { HealError } from "../model/error.ts";
import { incidentsOf, recordOf } from "../model/state.ts";
import { listed } from "../model/text.ts";
import { forgetLoop } from "../reconcile/forget-loop.ts";
import { DAEMON_FILE } from "../store/daemon-sign.ts";
import type { StateDirectory } from "../store/directory.ts";
import { operator, remarkOf } from "./operator.ts";
import type { GlobalOptions } from "./options.ts";
import { printDone } from "./output.ts";
import { audienceOf, findStateSetting, openStateStore, requireServices, type Setting } from "./setting.ts";
import type { Audience } from "./wiring.ts";

const LONGEST_NOTE = 2000;

export async function resetCommand(
  options: GlobalOptions & { loop?: string; note?: string },
  [service]: string[],
): Promise<number> {
  const setting = findStateSetting(options);
  if (options.loop && !service) return resetLoop(options.loop, setting, options);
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
    if (note && open) amendIncidents(state, service, { note });
    else if (note && closed) closed.note = note;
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

async function resetLoop(loop: string, setting: Setting, options: GlobalOptions): Promise<number> {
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
  const { openMessenger } = await import("./wiring.ts");
  const messenger = openMessenger(audience, directory, { dryRun });
  if (loops.includes("watch") && !dryRun) directory.remove(DAEMON_FILE);
  messenger.store.change((change) => {
    const known = Object.keys(change.state.loops);
    for (const loop of loops) {
      if (!known.includes(loop))
        throw new HealError(
          "usage",
          `No loop named "${loop}" has run here.`,
          `These have: ${listed(known) || "none"}.`,
        );
      forgetLoop(messenger, change, loop);
      change.audit({ kind: "notice", text: `the ${loop} loop is no longer expected, says ${operator()}` });
    }
  });
  await messenger.notifier.deliver();
}
