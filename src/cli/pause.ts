import { applyPause, applyResume } from "../incident/operator.ts";
import { HealError } from "../model/error.ts";
import { listed } from "../model/text.ts";
import { formatInstant } from "../model/time.ts";
import { operator, remarkOf } from "./operator.ts";
import { durationOption, type GlobalOptions, LONGEST_SPAN_MS } from "./options.ts";
import { isoOf, printDone } from "./output.ts";
import { findStateSetting, openStateStore, readState, requireServices } from "./setting.ts";

export async function pauseCommand(
  options: GlobalOptions & { for: string; reason?: string },
  services: string[],
): Promise<number> {
  const untilMs = Date.now() + durationOption("--for", options.for, LONGEST_SPAN_MS);
  const setting = findStateSetting(options);
  const reason = options.reason && (await remarkOf(options.reason, setting.policy));
  await requireServices(services, setting);
  openStateStore(setting.directory, options.dryRun).change(({ state, nowMs, audit }) => {
    for (const service of services.length > 0 ? services : [undefined]) {
      applyPause(state, { service, untilMs, reason }, nowMs);
      const text = `paused until ${formatInstant(untilMs)} by ${operator()}${reason ? `: ${reason}` : ""}`;
      audit({ kind: "pause", service, text, data: { untilMs } });
    }
  });
  const text = `heal leaves ${listed(services) || "this host"} alone until ${formatInstant(untilMs)}.`;
  if (Object.keys(readState(setting.directory).loops).length === 0) {
    process.stderr.write(
      `heal: no loop has run on ${setting.directory.root} yet. If heal runs with another --policy or --state-dir, give the same here.\n`,
    );
  }
  printDone(options, text, { state_dir: setting.directory.root, paused: services, until: isoOf(untilMs) });
  return 0;
}

export async function resumeCommand(options: GlobalOptions, services: string[]): Promise<number> {
  const setting = findStateSetting(options);
  await requireServices(services, setting);
  const ended = openStateStore(setting.directory, options.dryRun).change(({ state, nowMs, audit }) => {
    const active = state.pauses.filter(({ untilMs }) => untilMs > nowMs);
    if (services.length > 0 && active.some(({ service }) => service === undefined)) {
      throw new HealError(
        "usage",
        `The whole host is paused, so ${listed(services)} cannot be resumed alone.`,
        "Run `heal resume` with no service, then pause the services that should stay paused.",
      );
    }
    for (const service of services.length > 0 ? services : [undefined]) {
      applyResume(state, service);
      audit({ kind: "resume", service, text: `resumed by ${operator()}` });
    }
    return active
      .filter((pause) => !state.pauses.includes(pause))
      .map(({ service }) => service ?? "this host");
  });
  printDone(
    options,
    ended.length > 0 ? `heal looks after ${listed(ended)} again.` : "There was no pause to end.",
    { resumed: ended },
  );
  return 0;
}
