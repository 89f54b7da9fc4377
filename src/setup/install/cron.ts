import { shellWord } from "../../config/shell-word.ts";
import { HealError } from "../../model/error.ts";
import {
  argumentsFor,
  CRON_FILE,
  headerOf,
  type Installation,
  type PlannedFile,
  SCHEDULES,
  type Schedule,
} from "./plan.ts";

/** Debian's cron drops the whole file for a longer command. */
const LONGEST_COMMAND = 990;

export function cronFile(installation: Installation): PlannedFile {
  const lines = [
    ...headerOf(installation.paths),
    "",
    "SHELL=/bin/sh",
    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    ...SCHEDULES.flatMap((schedule) => [
      "",
      `# The ${schedule.description}`,
      `${schedule.cron} root ${commandOf(installation, schedule)}`,
    ]),
  ];
  return { path: CRON_FILE, text: `${lines.join("\n")}\n` };
}

function commandOf({ paths, environment }: Installation, { args, second }: Schedule): string {
  const file = shellWord(paths.variables);
  const command = [
    ...(second > 0 ? [`sleep ${second}`] : []),
    "set -a",
    ...Object.entries(environment).map(([name, value]) => `${name}=${shellWord(value)}`),
    // Without `command`, a syntax error in the file would end the shell before heal could report it.
    `[ -r ${file} ] && command . ${file}`,
    `exec ${[paths.node, ...argumentsFor(paths, args)].map(shellWord).join(" ")}`,
  ]
    .join("; ")
    // To cron, a bare % ends the command.
    .replaceAll("%", "\\%");
  if (Buffer.byteLength(command) <= LONGEST_COMMAND) return command;
  throw new HealError(
    "usage",
    `With these paths a line of the cron file is longer than the ${LONGEST_COMMAND} bytes that cron reads.`,
    "Use shorter paths, or run: heal install systemd",
  );
}
