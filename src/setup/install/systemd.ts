import { MINUTE } from "../../model/time.ts";
import {
  argumentsFor,
  headerOf,
  type Installation,
  type PlannedFile,
  SCHEDULES,
  type Schedule,
  UNIT_FOLDER,
} from "./plan.ts";

export const DAEMON_UNIT = "heal-daemon.service";
const FAILURE_UNIT = "heal-failed@.service";
/** heal's own deadline has to come first, since it journals and tells. */
const MARGIN_MINUTES = 5;

const LOOP_NEEDS = [
  "# Not Requires=: heal must run when Docker is down, and must not start it.",
  "After=docker.service network-online.target",
  "Wants=network-online.target",
  "OnFailure=heal-failed@%n.service",
];

/** Every unit that any installation may have written, timers first. */
export const ALL_UNITS = [
  ...["timer", "service"].flatMap((kind) => SCHEDULES.map(({ name }) => `heal-${name}.${kind}`)),
  DAEMON_UNIT,
  FAILURE_UNIT,
];

export function systemdFiles(installation: Installation, daemon: boolean): PlannedFile[] {
  const units: [string, string[]][] = [
    ...(daemon ? [[DAEMON_UNIT, daemonService(installation)] satisfies [string, string[]]] : []),
    ...schedulesFor(daemon).flatMap((schedule): [string, string[]][] => [
      [`heal-${schedule.name}.service`, loopService(installation, schedule)],
      [`heal-${schedule.name}.timer`, timer(schedule)],
    ]),
    [FAILURE_UNIT, failureService(installation)],
  ];
  return units.map(([name, lines]) => ({
    path: `${UNIT_FOLDER}/${name}`,
    text: `${[...headerOf(installation.paths), "", ...lines].join("\n")}\n`,
  }));
}

export function unitsToEnable(daemon: boolean): string[] {
  return [...(daemon ? [DAEMON_UNIT] : []), ...schedulesFor(daemon).map(({ name }) => `heal-${name}.timer`)];
}

/** The link that `systemctl enable` makes. */
export function enablingLink(unit: string): string {
  return `${UNIT_FOLDER}/${unit.endsWith(".timer") ? "timers" : "multi-user"}.target.wants/${unit}`;
}

function schedulesFor(daemon: boolean): Schedule[] {
  return SCHEDULES.filter(({ inDaemon }) => !(daemon && inDaemon));
}

function loopService(installation: Installation, { description, args, reported }: Schedule): string[] {
  return [
    "[Unit]",
    `Description=heal: ${description}`,
    ...LOOP_NEEDS,
    "",
    "[Service]",
    "Type=oneshot",
    `ExecStart=${commandLine(installation, args)}`,
    `TimeoutStartSec=${timeLimit(installation)}`,
    ...(reported.length > 0
      ? ["# heal has told a person of these itself.", `SuccessExitStatus=${reported.join(" ")}`]
      : []),
    ...surroundings(installation),
  ];
}

function timer({ description, calendar, second, persistent }: Schedule): string[] {
  return [
    "[Unit]",
    `Description=heal: timer of the ${description}`,
    "",
    "[Timer]",
    `OnCalendar=${calendar}:${String(second).padStart(2, "0")}`,
    "AccuracySec=1s",
    ...(persistent ? ["Persistent=true"] : []),
    "",
    "[Install]",
    "WantedBy=timers.target",
  ];
}

function daemonService(installation: Installation): string[] {
  return [
    "[Unit]",
    "Description=heal: all loops, woken by the engine's events",
    ...LOOP_NEEDS,
    "StartLimitIntervalSec=0",
    "",
    "[Service]",
    "Type=notify",
    "# Node cannot write to systemd's socket, so a child process does.",
    "NotifyAccess=all",
    `ExecStart=${commandLine(installation, ["daemon"])}`,
    'ExecReload=/bin/sh -c "kill -HUP $$MAINPID"',
    "# Before systemd 254, a crash that is followed by a restart does not trigger OnFailure=.",
    `ExecStopPost=-${commandLine(installation, ["unit-failed", DAEMON_UNIT])}`,
    "Restart=always",
    "RestartSec=10s",
    "# An invalid policy or a second daemon: trying again would not help.",
    "RestartPreventExitStatus=2",
    "WatchdogSec=2min",
    `TimeoutStartSec=${timeLimit(installation)}`,
    `TimeoutStopSec=${timeLimit(installation)}`,
    ...surroundings(installation),
    "",
    "[Install]",
    "WantedBy=multi-user.target",
  ];
}

function failureService(installation: Installation): string[] {
  return [
    "[Unit]",
    "Description=heal: tell a person that %i failed",
    "",
    "[Service]",
    "Type=oneshot",
    `ExecStart=${commandLine(installation, ["unit-failed"])} %i`,
    `TimeoutStartSec=${MARGIN_MINUTES}min`,
    "# No hardening here: it may be what made the other unit fail.",
    ...variables(installation),
  ];
}

function surroundings(installation: Installation): string[] {
  return [
    "# SIGTERM goes to heal alone, which finishes the action in hand.",
    "KillMode=mixed",
    ...variables(installation),
    "",
    "# A `run:` remedy inherits these: it cannot write to /usr, /boot, /etc, /sys or /proc/sys, load",
    "# modules or gain privileges. /tmp, /home and namespaces stay open, for remedies and the browser.",
    "ProtectSystem=full",
    `ReadWritePaths=${word(`-${installation.paths.state}`)}`,
    "ProtectKernelTunables=yes",
    "ProtectKernelModules=yes",
    "ProtectControlGroups=yes",
    "NoNewPrivileges=yes",
    "LockPersonality=yes",
    "RestrictRealtime=yes",
    "RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK",
  ];
}

function variables({ environment, paths }: Installation): string[] {
  return [
    ...Object.entries(environment).map(([name, value]) => `Environment=${word(`${name}=${value}`)}`),
    // This setting takes the rest of its line, and no quotes.
    `EnvironmentFile=-${paths.variables.replaceAll("%", "%%")}`,
  ];
}

function timeLimit({ runMs }: Installation): string {
  return `${Math.ceil(runMs / MINUTE) + MARGIN_MINUTES}min`;
}

/** systemd expands variables in the arguments, but not in the program's path. */
function commandLine({ paths }: Installation, args: string[]): string {
  const rest = argumentsFor(paths, args).map((each) => each.replaceAll("$", () => "$$"));
  return [paths.node, ...rest].map(word).join(" ");
}

function word(text: string): string {
  if (/^[\w@=:,./+-]+$/.test(text)) return text;
  return `"${text.replaceAll('"', '\\"').replaceAll("%", "%%")}"`;
}
