import { failedAtMs } from "../incident/life-cycle.ts";
import { HealError, hasCode } from "../model/error.ts";
import type { TroubleKind } from "../model/incident.ts";
import type { Change } from "../model/state.ts";
import { oneLine } from "../model/text.ts";
import { HOUR } from "../model/time.ts";
import type { Messenger } from "../reconcile/ports.ts";
import { notice, raiseTrouble } from "../reconcile/troubles.ts";
import type { StateDirectory } from "../store/directory.ts";
import { readSealed, seal } from "../store/sealed.ts";
import { sendStateAlarm } from "./alarm.ts";
import type { GlobalOptions } from "./options.ts";
import { printDone } from "./output.ts";
import { audienceOf, findSetting } from "./setting.ts";
import { type Audience, openMessenger } from "./wiring.ts";

interface Failure {
  unit: string;
  text: string;
  /** Without this unit nothing is watched, and its next good pass gives the all-clear. */
  vital: boolean;
  /** heal ended by itself, as far as systemd says, and so has had the chance to report why. */
  orderly: boolean;
}

const TOLD_FILE = "failed-units.json";
const VITAL_PAUSE_MS = HOUR;
const OTHER_PAUSE_MS = 6 * HOUR;
/** The troubles that end a run with an error. */
const FATAL: TroubleKind[] = ["policy", "engine", "disk"];
const KNOWN = "heal has already reported the cause";
const RECENT = "a person was told a short while ago";

export async function unitFailedCommand(options: GlobalOptions, [unit = ""]: string[]): Promise<number> {
  const failure = failureOf(unit, process.env);
  const silence = failure ? await tell(failure, options) : "it stopped in good order";
  const text = silence ? `No message about ${unit}: ${silence}.` : `Reported that ${unit} failed.`;
  printDone(options, text, { unit, told: !silence, reason: silence ?? null });
  return 0;
}

/** OnFailure= sets the MONITOR_ variables from systemd 251 on, and ExecStopPost= sets the others. */
function failureOf(unit: string, env: NodeJS.ProcessEnv): Failure | undefined {
  if (!/^\w[\w:.@\\-]{0,254}$/.test(unit)) {
    const cure = "Write it like: heal unit-failed heal-watch.service";
    throw new HealError("usage", `"${oneLine(unit)}" is not the name of a systemd unit.`, cure);
  }
  const result = env.MONITOR_SERVICE_RESULT ?? env.SERVICE_RESULT;
  const status = env.MONITOR_EXIT_STATUS ?? env.EXIT_STATUS;
  if (result === "success") return undefined;
  const how = result ? ` (${oneLine([result, status].filter(Boolean).join(", "), 60)})` : "";
  const vital = /^heal-(watch|daemon)(\.service)?$/.test(unit);
  const effect = vital ? ", so heal may be watching nothing" : "";
  return {
    unit,
    vital,
    text: `The systemd unit ${unit} failed${how}${effect}.\nNext: journalctl -u ${unit} -n 50`,
    orderly:
      unit.startsWith("heal-") && (!result || (result === "exit-code" && /^[1-4]$/.test(status ?? ""))),
  };
}

/** Gives the reason if it stays silent. */
async function tell(failure: Failure, options: GlobalOptions): Promise<string | undefined> {
  const setting = findSetting(options);
  const { directory } = setting;
  const audience = audienceOf(setting);
  const dryRun = options.dryRun === true;
  try {
    const messenger = openMessenger(audience, directory, { dryRun });
    const silence = messenger.store.change((change) => record(failure, messenger, change, directory, dryRun));
    // The failed run may also have left its own message in the outbox.
    await messenger.notifier.deliver();
    return silence;
  } catch (error) {
    if (dryRun || !hasCode(error, "state-unusable", "state-full", "state-busy")) throw error;
    return alarm(failure, audience, directory);
  }
}

function record(
  { unit, text, vital, orderly }: Failure,
  messenger: Messenger,
  change: Change,
  directory: StateDirectory,
  dryRun: boolean,
): string | undefined {
  const { state, nowMs } = change;
  const hasBug = Object.keys(state.troubles).some((kind) => kind.startsWith("bug"));
  if (orderly && (hasBug || FATAL.some((kind) => failedAtMs(state.troubles[kind])))) return KNOWN;
  if (vital && state.troubles[`bug:${unit}`]) return KNOWN;
  const told = new Map(readSealed<[string, number][]>(directory, TOLD_FILE, "units"));
  if (Math.abs(nowMs - (told.get(unit) ?? 0)) < (vital ? VITAL_PAUSE_MS : OTHER_PAUSE_MS)) return RECENT;
  if (vital) raiseTrouble(messenger, change, `bug:${unit}`, text);
  else notice(messenger, change, text);
  if (!dryRun) directory.write(TOLD_FILE, seal("units", [...told.set(unit, nowMs)]));
  return undefined;
}

/** With no usable state. A watchdog that met the same has sent this alarm itself. */
async function alarm(
  { text, vital, orderly }: Failure,
  audience: Audience,
  directory: StateDirectory,
): Promise<string | undefined> {
  if (vital && orderly) return KNOWN;
  if (!directory.alarmDue(Date.now(), HOUR)) return RECENT;
  await sendStateAlarm(audience, directory, text);
  return undefined;
}
