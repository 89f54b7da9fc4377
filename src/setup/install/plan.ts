import { join, relative, resolve, sep } from "node:path";

export const UNIT_FOLDER = "/etc/systemd/system";
export const CRON_FILE = "/etc/cron.d/heal";

/** Absolute, and as the scheduled runs will see them: never with `--root` in front. */
export interface Paths {
  node: string;
  heal: string;
  /** Unset for the embedded default. */
  policy?: string;
  state: string;
  variables: string;
}

/** All that the units and the cron file are made from. */
export interface Installation {
  paths: Paths;
  /** Taken over from the installing shell. Never a secret: anyone may read the files. */
  environment: Record<string, string>;
  runMs: number;
}

export interface PlannedFile {
  path: string;
  text: string;
}

export interface Schedule {
  name: string;
  description: string;
  args: string[];
  calendar: string;
  cron: string;
  /** Seconds past the minute, so that it does not always meet another loop at the lock. */
  second: number;
  /** Made up for after the host was off. */
  persistent: boolean;
  /** Exit codes that heal gives only after it has told a person. */
  reported: number[];
  inDaemon: boolean;
}

export const SCHEDULES: Schedule[] = [
  {
    name: "watch",
    description: "watchdog pass",
    args: ["watch"],
    calendar: "*-*-* *:*",
    cron: "* * * * *",
    second: 0,
    persistent: false,
    reported: [1, 3, 4],
    inDaemon: true,
  },
  {
    name: "smart",
    description: "slow pass over what is up but degraded",
    args: ["smart"],
    calendar: "*-*-* *:00/15",
    cron: "*/15 * * * *",
    second: 20,
    persistent: false,
    reported: [1, 3, 4],
    inDaemon: true,
  },
  {
    name: "learn",
    description: "nightly learning",
    args: ["learn"],
    calendar: "*-*-* 02:00",
    cron: "0 2 * * *",
    second: 40,
    persistent: true,
    reported: [],
    inDaemon: true,
  },
  {
    name: "report",
    description: "morning report",
    args: ["report", "--since", "24h", "--send"],
    calendar: "*-*-* 07:00",
    cron: "0 7 * * *",
    second: 0,
    persistent: true,
    reported: [],
    inDaemon: false,
  },
];

/** What follows the path of node. */
export function argumentsFor({ heal, policy, state }: Paths, args: string[]): string[] {
  return [heal, ...args, "--quiet", ...(policy ? ["--policy", policy] : []), "--state-dir", state];
}

export function headerOf({ node, heal, policy, state, variables }: Paths): string[] {
  return [
    "# Written by `heal install`, which overwrites changes. `heal doctor` reads these paths:",
    ...Object.entries({ node, heal, policy, state, variables }).flatMap(([name, path]) =>
      path ? [`#   ${name}: ${path}`] : [],
    ),
  ];
}

/** Nothing for a file that a person wrote. */
export function pathsIn(text: string): Paths | undefined {
  const [node, heal, policy, state, variables] = ["node", "heal", "policy", "state", "variables"].map(
    (name) => new RegExp(`^# {3}${name}: (.+)$`, "m").exec(text)?.[1],
  );
  return node && heal && state && variables ? { node, heal, policy, state, variables } : undefined;
}

/** Where a path lies under `--root`. One that is there already stays. */
export function below(root: string | undefined, path: string): string {
  const top = resolve(root ?? "/");
  return relative(top, path).split(sep)[0] === ".." ? join(top, path) : path;
}
