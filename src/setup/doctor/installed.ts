import { lstatSync, readFileSync, statSync } from "node:fs";
import { tolerating } from "../../store/directory-errors.ts";
import { below, CRON_FILE, type Paths, pathsIn, UNIT_FOLDER } from "../install/plan.ts";
import { DAEMON_UNIT, enablingLink, unitsToEnable } from "../install/systemd.ts";

/** One way in which the watchdog is scheduled. */
export interface Installed {
  file: string;
  text: string;
  /** Unset for a file that a person wrote. */
  paths?: Paths;
  /** The command that writes it. */
  command: string;
  /** Its units that are not enabled. */
  disabled: string[];
  active: boolean;
  writtenAtMs: number;
}

const WAYS = [
  {
    file: `${UNIT_FOLDER}/${DAEMON_UNIT}`,
    command: "heal install systemd --daemon",
    units: unitsToEnable(true),
  },
  { file: `${UNIT_FOLDER}/heal-watch.service`, command: "heal install systemd", units: unitsToEnable(false) },
  { file: CRON_FILE, command: "heal install cron", units: [] },
];

/** The ways that are in use, or else all that are there: units that were switched off on purpose stay behind. */
export function findInstalled(root: string | undefined): Installed[] {
  const unseen = ["ENOENT", "ENOTDIR", "EACCES"];
  const found = WAYS.flatMap(({ command, units, ...way }): Installed[] => {
    const file = below(root, way.file);
    const text = tolerating(unseen, () => readFileSync(file, "utf8"));
    if (text === undefined) return [];
    const disabled = units.filter(
      (unit) => !tolerating(unseen, () => lstatSync(below(root, enablingLink(unit)))),
    );
    const active = !disabled.includes(units[0] ?? "");
    return [
      { file, text, paths: pathsIn(text), command, disabled, active, writtenAtMs: statSync(file).mtimeMs },
    ];
  });
  return found.some(({ active }) => active) ? found.filter(({ active }) => active) : found;
}
